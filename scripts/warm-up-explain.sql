-- The build explains this once too, so that reading footers, estimating, ordering joins and reporting are kept compiled.
CREATE TABLE docs USING parquet LOCATION '../examples/docs/part-0.parquet';

WITH counts AS (
  SELECT a.lang, b.title, count(*) AS n, sum(a.id * 1.5 - b.id) AS total, avg(CAST(c.id AS DECIMAL(12, 2))) AS mean
  FROM docs a, docs b, docs c LEFT JOIN docs d ON c.id = d.id
  WHERE a.id = b.id AND b.id = c.id AND a.lang <> c.lang AND a.id BETWEEN 1 AND 10 + 5 AND b.lang IN ('en', 'de')
    AND (a.title LIKE '%a%' OR d.title IS NULL) AND EXISTS (SELECT 1 FROM docs e WHERE e.id = a.id)
  GROUP BY a.lang, b.title
  HAVING sum(b.id) > 2 * (SELECT min(id) FROM docs)
)
SELECT x.lang, CASE WHEN x.n > y.n THEN x.total ELSE coalesce(y.mean, 0) END AS figure,
  rank() OVER (PARTITION BY x.lang ORDER BY y.n DESC) AS place
FROM counts x JOIN counts y ON x.lang = y.lang AND x.n <= y.n
UNION ALL
SELECT DISTINCT substring(title, 1, 2), 0, 1 FROM docs WHERE id IN (SELECT id FROM docs WHERE lang = 'en')
ORDER BY 1, 2 LIMIT 10;
