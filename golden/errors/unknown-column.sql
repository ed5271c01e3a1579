-- fails: unknown-column
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id, titel FROM docs;
