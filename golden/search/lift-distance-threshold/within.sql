-- fires: lift-distance-threshold
-- The lower bound stays in the scan.
CREATE TABLE docs (id BIGINT, embedding VECTOR(2));
INSERT INTO docs VALUES (1, [1, 2]), (2, [2, 2]), (3, NULL), (4, [1, 4]), (5, [9, 0]);
SELECT id FROM docs WHERE l2_distance(embedding, [1, 2]) > 0 AND l2_distance(embedding, [1, 2]) < 3
ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
