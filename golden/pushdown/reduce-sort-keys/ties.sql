-- fires: reduce-sort-keys
-- Both keys of the last sort break ties.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT a FROM l WHERE k = 1 ORDER BY k, a, a;
SELECT k FROM (SELECT * FROM l ORDER BY a, x) s ORDER BY a;
SELECT k, count(*) AS n FROM l GROUP BY k ORDER BY k, n;
SELECT a FROM l ORDER BY a % 2, a;
