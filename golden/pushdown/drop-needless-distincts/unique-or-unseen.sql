-- fires: drop-needless-distincts
-- Only the last DISTINCT stays.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT DISTINCT k, count(*) AS n FROM l GROUP BY k;
SELECT a FROM l WHERE k IN (SELECT DISTINCT k FROM r);
SELECT max(DISTINCT a) AS most FROM l;
SELECT DISTINCT count(*) AS n FROM l GROUP BY k;
