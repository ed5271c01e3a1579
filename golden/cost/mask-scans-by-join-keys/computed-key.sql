-- fires: mask-scans-by-join-keys
-- A held key that can overflow masks the scan too.
CREATE TABLE orders (id INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '10');
INSERT INTO orders VALUES (1), (3), (NULL);
CREATE TABLE lines (id INT, n INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '500000');
INSERT INTO lines VALUES (1, 1), (2, 3), (4, 2), (NULL, 4);
SELECT n FROM lines l JOIN orders o ON l.id = o.id + 1;
