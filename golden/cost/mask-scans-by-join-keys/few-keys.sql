-- fires: mask-scans-by-join-keys
CREATE TABLE docs LOCATION '../../../examples/docs';
SELECT a.title FROM docs a JOIN docs b ON a.id = b.id WHERE b.title = 'x';
