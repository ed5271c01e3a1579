-- fails: io
-- options: --allow docs=absent.mask
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs;
