-- fails: unknown-table
-- options: --allow doc=../../examples/eligible.mask
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));
SELECT id FROM docs;
