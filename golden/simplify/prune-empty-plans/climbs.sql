-- fires: prune-empty-plans
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a, count(*) AS n FROM l JOIN (SELECT * FROM r WHERE 1 = 0) r ON l.k = r.k GROUP BY l.a ORDER BY n;
SELECT a FROM l LIMIT 0;
