-- fails: type
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT embedding + 1 FROM docs;
