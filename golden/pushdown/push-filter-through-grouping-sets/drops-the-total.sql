-- fires: push-filter-through-grouping-sets
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT k, b, count(*) AS n, grouping(b) AS g FROM r GROUP BY CUBE (k, b) HAVING b > 0;
