-- fires: mask-search-by-join
CREATE TABLE docs (id BIGINT, lang STRING, embedding VECTOR(2));
CREATE TABLE grants (doc BIGINT, lang STRING, role STRING);
INSERT INTO docs VALUES (1, 'en', [1, 2]), (2, 'en', [2, 2]), (NULL, 'en', [1, 3]), (4, NULL, [1, 4]), (5, 'fr', [9, 0]);
INSERT INTO grants VALUES (2, 'en', 'read'), (2, 'en', 'write'), (4, NULL, 'read'), (NULL, 'en', 'read'), (5, 'fr', 'read');
SELECT id, role FROM docs JOIN grants ON doc = id ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
SELECT id FROM docs WHERE EXISTS (SELECT 1 FROM grants g WHERE doc = id AND g.lang = docs.lang)
ORDER BY l2_distance(embedding, [1, 2]) LIMIT 2;
SELECT id FROM docs WHERE NOT EXISTS (SELECT 1 FROM grants WHERE doc = id) ORDER BY l2_distance(embedding, [1, 2]) LIMIT 2;
SELECT id, role FROM docs LEFT JOIN grants ON doc = id ORDER BY l2_distance(embedding, [1, 2]) LIMIT 4;
