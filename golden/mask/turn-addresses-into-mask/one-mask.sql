-- fires: turn-addresses-into-mask
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', 'en', [1, 1]), (2, 'b', 'fr', [1, 2]), (3, 'a', 'en', NULL), (4, NULL, 'en', [1, 3]);
INSERT INTO docs VALUES (5, 'c', 'en', [0, 0]), (6, 'b', 'en', [4, 4]);
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT id FROM docs
WHERE _rowaddr IN MASK m AND lang = 'en' AND _rowaddr NOT IN (2, 3) AND _rowaddr <> 9 AND _rowaddr BETWEEN 1 AND 99 AND 50 > _rowaddr;
