-- declines: search-by-distance not-monotone
-- The nearest rows are not those whose distance is nearest to 1.
CREATE TABLE docs (id BIGINT, embedding VECTOR(2));
SELECT id FROM docs ORDER BY abs(l2_distance(embedding, [1, 2]) - 1) LIMIT 2;
