-- declines: push-filter-through-sort above-limit
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT id FROM (SELECT id, _rowaddr FROM docs ORDER BY id LIMIT 2) WHERE _rowaddr IN MASK m;
