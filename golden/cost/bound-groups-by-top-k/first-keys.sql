-- fires: bound-groups-by-top-k
-- NULL keys that come first are kept. The last two queries sort by a sum, and by a key that is computed.
CREATE TABLE lines (id INT, n INT, UNIQUE (id) NOT ENFORCED) TBLPROPERTIES ('spark.sql.statistics.numRows' = '50000');
INSERT INTO lines VALUES (1, 1), (3, 5), (1, 2), (2, 3), (NULL, 4), (4, 9);
SELECT id, sum(n) AS total FROM lines GROUP BY id ORDER BY id LIMIT 2;
SELECT DISTINCT id, n FROM lines WHERE n > 1 ORDER BY id DESC NULLS FIRST, n LIMIT 3;
SELECT id, sum(n) AS total FROM lines GROUP BY id ORDER BY total, id LIMIT 2;
SELECT id % 3 AS rest, sum(n) AS total FROM lines GROUP BY rest ORDER BY rest LIMIT 2;
