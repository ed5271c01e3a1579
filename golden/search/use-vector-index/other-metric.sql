-- declines: use-vector-index other-metric
CREATE TABLE docs (id BIGINT, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'en', [1, 1]), (2, 'fr', [1, 2]), (3, 'en', NULL), (4, 'en', [1, 3]);
CREATE INDEX near ON docs USING ivf (embedding);
INSERT INTO docs VALUES (5, 'en', [1, 2]);
SELECT id FROM docs ORDER BY cosine_distance(embedding, [1, 2]) LIMIT 3;
