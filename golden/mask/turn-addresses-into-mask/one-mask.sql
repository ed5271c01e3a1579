-- fires: turn-addresses-into-mask
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT id FROM docs
WHERE _rowaddr IN MASK m AND lang = 'en' AND _rowaddr NOT IN (2, 3) AND _rowaddr <> 9 AND _rowaddr BETWEEN 1 AND 99 AND 50 > _rowaddr;
