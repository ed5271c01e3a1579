-- fires: turn-addresses-into-mask
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', 'en', [1, 1]), (2, 'b', 'fr', [1, 2]), (3, 'a', 'en', NULL), (4, NULL, 'en', [1, 3]);
INSERT INTO docs VALUES (5, 'c', 'en', [0, 0]), (6, 'b', 'en', [4, 4]);
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT a.id FROM docs a JOIN docs b ON a.title = b.title WHERE a._rowaddr IN MASK m AND b._rowaddr < 3;
SELECT id FROM (SELECT id, _rowaddr AS at FROM docs UNION ALL SELECT -id, _rowaddr FROM docs) WHERE at IN (1, 2);
