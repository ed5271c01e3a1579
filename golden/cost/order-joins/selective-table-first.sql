-- fires: order-joins
CREATE TABLE docs LOCATION '../../../examples/docs';
SELECT count(*) FROM docs a JOIN docs b ON a.lang = b.lang JOIN docs c ON c.id = b.id WHERE c.id < 2;
