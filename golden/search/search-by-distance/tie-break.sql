-- declines: search-by-distance more-keys
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT id FROM docs ORDER BY l2_distance(embedding, [1, 2]), title LIMIT 3;
