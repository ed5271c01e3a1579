-- fires: turn-joins-into-semi-joins
-- The count sees each match, so its join stays.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT DISTINCT a FROM l JOIN r ON l.k = r.k;
SELECT a, count(*) AS n FROM l JOIN r ON l.k = r.k GROUP BY a;
