-- declines: decorrelate-subqueries search-per-row
CREATE TABLE docs LOCATION '../../../examples/docs';
SELECT id, (SELECT o.id FROM docs o WHERE o.id <> d.id ORDER BY l2_distance(o.embedding, d.embedding) LIMIT 1) AS nearest
FROM docs d WHERE id < 3;
