-- fails: unknown-function
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT cosine_distanse(embedding, [1, 2, 3]) FROM docs;
