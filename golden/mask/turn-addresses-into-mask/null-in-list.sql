-- fires: turn-addresses-into-mask
-- declines: turn-addresses-into-mask null-in-list
-- The first keeps row 1. The second keeps no row.
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT id FROM docs WHERE _rowaddr IN (1, NULL);
SELECT id FROM docs WHERE _rowaddr NOT IN (1, NULL);
