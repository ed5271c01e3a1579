-- fails: parameter
-- options: --param title=Tides
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs WHERE title = :title;
