-- options: --allow docs=eligible.csv
-- fires: push-mask-into-scan
-- An outside mask restricts both sides of a self-join, each branch of a union and a subquery.
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT a.id FROM docs a LEFT JOIN docs b ON a.title = b.title
UNION ALL
SELECT id FROM docs WHERE id IN (SELECT id + 1 FROM docs);
