-- fires: mask-scans-by-join-keys
-- Whole partitions can be left out. A mask by another column would change the ranks.
CREATE TABLE orders (id INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '10');
INSERT INTO orders VALUES (1), (4);
CREATE TABLE lines (id INT, n INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '500000');
INSERT INTO lines VALUES (1, 1), (1, 4), (2, 3), (4, 2), (4, 4);
SELECT l.n, r FROM (SELECT *, rank() OVER (PARTITION BY id ORDER BY n) AS r FROM lines) l JOIN orders o ON l.id = o.id;
SELECT l.n, r FROM (SELECT *, rank() OVER (PARTITION BY id ORDER BY n) AS r FROM lines) l JOIN orders o ON l.n = o.id;
