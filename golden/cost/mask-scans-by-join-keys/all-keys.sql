-- declines: mask-scans-by-join-keys keeps-most
CREATE TABLE docs LOCATION '../../../examples/docs';
SELECT a.title FROM docs a JOIN docs b ON a.id = b.id;
