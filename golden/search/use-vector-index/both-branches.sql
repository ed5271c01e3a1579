-- fires: use-vector-index
-- Row 5 came after the index, and is found by the flat branch.
CREATE TABLE docs (id BIGINT, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'en', [1, 1]), (2, 'fr', [1, 2]), (3, 'en', NULL), (4, 'en', [1, 3]);
CREATE INDEX near ON docs USING ivf (embedding);
INSERT INTO docs VALUES (5, 'en', [1, 2]);
CREATE MASK m ON docs BLOCK VALUES (0);
SELECT id FROM docs WHERE _rowaddr IN MASK m AND lang = 'en' ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
