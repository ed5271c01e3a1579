-- fires: search-by-distance
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', [1, 1]), (2, 'b', [2, 2]), (3, 'c', NULL), (4, 'd', [1, 3]), (5, 'e', [4, 0]);
SELECT title, 1 - cosine_distance(embedding, [1, 2]) AS score FROM docs ORDER BY score DESC LIMIT 2 OFFSET 1;
SELECT id FROM docs ORDER BY 1 / (1 + l2_distance(embedding, [1, 2])) DESC LIMIT 2;
