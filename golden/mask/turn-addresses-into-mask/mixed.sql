-- declines: turn-addresses-into-mask not-a-set
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT id FROM docs WHERE _rowaddr IN (1, 2) OR lang = 'en';
