-- options: --exact
-- declines: use-vector-index exact
CREATE TABLE docs (id BIGINT, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'en', [1, 1]), (2, 'fr', [1, 2]), (3, 'en', NULL), (4, 'en', [1, 3]);
CREATE INDEX near ON docs USING ivf (embedding);
INSERT INTO docs VALUES (5, 'en', [1, 2]);
SELECT id FROM docs ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
