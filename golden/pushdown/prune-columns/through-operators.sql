-- fires: prune-columns
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT n FROM (SELECT l.a, count(*) AS n, max(r.b) AS top FROM l JOIN r ON l.k = r.k GROUP BY l.a);
SELECT a FROM (SELECT k, a FROM l UNION ALL SELECT k, b FROM r);
