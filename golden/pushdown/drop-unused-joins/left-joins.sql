-- fires: drop-unused-joins
-- The last join stays, because it repeats rows.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT a FROM l LEFT JOIN (SELECT k, count(*) AS n FROM r GROUP BY k) g ON l.k = g.k;
SELECT DISTINCT a FROM r RIGHT JOIN l ON l.k = r.k;
SELECT a FROM l LEFT JOIN r ON l.k = r.k;
