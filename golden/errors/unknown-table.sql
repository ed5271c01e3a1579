-- fails: unknown-table
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM dosc;
