-- fails: unsupported
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT sum(id) OVER (ORDER BY id) FROM docs;
