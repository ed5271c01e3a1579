-- fires: drop-proven-checks
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
CREATE TABLE dst (id BIGINT NOT NULL, name STRING NOT NULL);
INSERT INTO dst SELECT id, title FROM docs WHERE title IS NOT NULL ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
