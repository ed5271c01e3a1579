-- declines: search-by-distance not-first-key
CREATE TABLE docs (id BIGINT, lang STRING, embedding VECTOR(2));
SELECT id FROM docs ORDER BY lang, l2_distance(embedding, [1, 2]) LIMIT 2;
