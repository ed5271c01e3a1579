-- fails: bad-mask
-- options: --allow docs=cut-off.mask
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs;
