-- fires: prune-columns
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT n FROM (SELECT l.a, count(*) AS n, max(r.b) AS top FROM l JOIN r ON l.k = r.k GROUP BY l.a);
SELECT a FROM (SELECT k, a FROM l UNION ALL SELECT k, b FROM r);
