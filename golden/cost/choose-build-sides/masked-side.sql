-- fires: choose-build-sides
CREATE TABLE docs LOCATION '../../../examples/docs';
CREATE MASK few ON docs ALLOW VALUES (1, 2, 3);
SELECT a.id, b.title FROM docs a LEFT JOIN docs b ON a.id = b.id AND a._rowaddr <> b._rowaddr WHERE a._rowaddr IN MASK few;
