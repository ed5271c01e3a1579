-- declines: search-by-distance not-nearest-first
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT id FROM docs ORDER BY l2_distance(embedding, [1, 2]) DESC LIMIT 3;
SELECT id FROM docs ORDER BY l2_distance(embedding, [1, 2]) NULLS FIRST LIMIT 3;
