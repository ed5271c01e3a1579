-- declines: mask-search-by-join not-by-key
CREATE TABLE docs (id BIGINT, embedding VECTOR(2));
CREATE TABLE grants (low BIGINT);
SELECT id FROM docs JOIN grants ON low < id ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
