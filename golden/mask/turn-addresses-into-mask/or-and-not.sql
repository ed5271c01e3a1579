-- fires: turn-addresses-into-mask
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', 'en', [1, 1]), (2, 'b', 'fr', [1, 2]), (3, 'a', 'en', NULL), (4, NULL, 'en', [1, 3]);
INSERT INTO docs VALUES (5, 'c', 'en', [0, 0]), (6, 'b', 'en', [4, 4]);
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT id FROM docs WHERE _rowaddr = 1 OR _rowaddr IN (5, 6) OR _rowaddr >= 4294967296 OR _rowaddr NOT IN MASK m;
SELECT id FROM docs WHERE _rowaddr < 0;
