-- declines: push-filter-through-grouping-sets not-in-every-set
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT k, count(*) AS n FROM r GROUP BY ROLLUP (k) HAVING k IS NULL;
