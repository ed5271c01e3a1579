-- fails: unknown-rule
-- options: --disable eliminate-transition
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs;
