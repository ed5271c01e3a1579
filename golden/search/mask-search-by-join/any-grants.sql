-- declines: mask-search-by-join unrepeatable
CREATE TABLE docs (id BIGINT, embedding VECTOR(2));
CREATE TABLE grants (doc BIGINT);
SELECT id FROM docs JOIN (SELECT doc FROM grants LIMIT 5) g ON doc = id ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
