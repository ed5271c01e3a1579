-- options: --allow docs=eligible.csv
-- fires: push-mask-into-scan
-- An outside mask restricts both sides of a self-join, each branch of a union and a subquery.
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
INSERT INTO docs VALUES (1, 'a', 'en', [1, 1]), (2, 'b', 'fr', [1, 2]), (3, 'a', 'en', NULL), (4, NULL, 'en', [1, 3]);
INSERT INTO docs VALUES (5, 'c', 'en', [0, 0]), (6, 'b', 'en', [4, 4]);
SELECT a.id FROM docs a LEFT JOIN docs b ON a.title = b.title
UNION ALL
SELECT id FROM docs WHERE id IN (SELECT id + 1 FROM docs);
