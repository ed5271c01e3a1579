-- fails: ambiguous-name
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs a JOIN docs b ON a.id = b.id;
