-- fails: duplicate-name
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
CREATE TABLE DOCS (id INT);
