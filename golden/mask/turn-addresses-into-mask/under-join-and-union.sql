-- fires: turn-addresses-into-mask
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT a.id FROM docs a JOIN docs b ON a.title = b.title WHERE a._rowaddr IN MASK m AND b._rowaddr < 3;
SELECT id FROM (SELECT id, _rowaddr AS at FROM docs UNION ALL SELECT -id, _rowaddr FROM docs) WHERE at IN (1, 2);
