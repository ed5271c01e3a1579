-- declines: mask-search-by-join ordered-by-partner
CREATE TABLE docs (id BIGINT, embedding VECTOR(2));
CREATE TABLE grants (doc BIGINT, role STRING);
SELECT id FROM docs JOIN grants ON doc = id ORDER BY l2_distance(embedding, [1, 2]), role LIMIT 3;
