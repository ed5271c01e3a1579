-- fires: turn-addresses-into-mask
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT id FROM docs WHERE _rowaddr IN (9007199254740993, 18446744073709551615);
