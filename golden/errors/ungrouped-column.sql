-- fails: grouping
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT title, count(*) FROM docs GROUP BY id;
