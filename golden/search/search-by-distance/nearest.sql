-- fires: search-by-distance
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', 'en', [1, 1]), (2, 'b', 'fr', [1, 2]), (3, 'a', 'en', NULL), (4, NULL, 'en', [1, 3]);
INSERT INTO docs VALUES (5, 'c', 'en', [0, 0]), (6, 'b', 'en', [4, 4]);
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT embedding FROM docs WHERE _rowaddr IN MASK m AND lang = 'en' ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
SELECT embedding FROM docs ORDER BY dot_distance([1, 2], embedding) LIMIT 3 OFFSET 2;
