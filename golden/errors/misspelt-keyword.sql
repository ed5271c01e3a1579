-- fails: syntax
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELEC id FROM docs;
