-- declines: push-filter-through-sort above-limit
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', 'en', [1, 1]), (2, 'b', 'fr', [1, 2]), (3, 'a', 'en', NULL), (4, NULL, 'en', [1, 3]);
INSERT INTO docs VALUES (5, 'c', 'en', [0, 0]), (6, 'b', 'en', [4, 4]);
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT id FROM (SELECT id, _rowaddr FROM docs ORDER BY id LIMIT 2) WHERE _rowaddr IN MASK m;
