-- fires: reduce-group-keys
-- The second query must give no row.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT k, k + 1 AS next, 7 AS seven, count(*) AS n FROM l GROUP BY k, k + 1, seven;
SELECT 'a' AS p, 'b' AS q, count(*) AS n FROM l WHERE k > 9 GROUP BY p, q;
