-- fails: unknown-mask
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs WHERE _rowaddr IN MASK eligible;
