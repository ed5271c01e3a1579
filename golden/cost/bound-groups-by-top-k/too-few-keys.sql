-- fires: bound-groups-by-top-k
-- All the rows of the first pass have one key, which bounds nothing.
CREATE TABLE lines (id INT NOT NULL, PRIMARY KEY (id) NOT ENFORCED) TBLPROPERTIES ('spark.sql.statistics.numRows' = '50000');
INSERT INTO lines VALUES (7), (1), (1), (1), (1), (1), (1), (1), (1), (1), (5);
SELECT id, count(*) AS n FROM lines GROUP BY id ORDER BY id LIMIT 2;
