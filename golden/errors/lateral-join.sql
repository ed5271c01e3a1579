-- fails: unsupported
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs, LATERAL explode(array(1)) one;
