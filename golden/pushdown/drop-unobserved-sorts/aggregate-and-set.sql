-- fires: drop-unobserved-sorts
-- Neither result shows the order.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT count(*) AS n, max(k) AS most FROM (SELECT * FROM l ORDER BY a) s;
SELECT a FROM l WHERE k IN (SELECT k FROM r ORDER BY b);
