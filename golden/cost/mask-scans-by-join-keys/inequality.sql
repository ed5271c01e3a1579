-- fires: mask-scans-by-join-keys
-- The greatest held key bounds the scan. An anti join keeps the rows beyond it.
CREATE TABLE orders (id INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '10');
INSERT INTO orders VALUES (1), (3), (NULL);
CREATE TABLE lines (id INT, n INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '500000');
INSERT INTO lines VALUES (1, 1), (2, 3), (4, 2), (NULL, 4);
SELECT n FROM lines l JOIN orders o ON l.id < o.id;
SELECT n FROM lines l ANTI JOIN orders o ON l.id < o.id;
