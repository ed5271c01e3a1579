-- declines: search-by-distance no-fixed-query
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT a.id, b.id AS other FROM docs a, docs b ORDER BY l2_distance(a.embedding, b.embedding) LIMIT 3;
