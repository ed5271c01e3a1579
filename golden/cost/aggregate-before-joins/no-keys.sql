-- fires: aggregate-before-joins
-- A side with no key becomes one row, or none if it is empty.
CREATE TABLE sales (amount INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '500000');
INSERT INTO sales VALUES (1), (5), (NULL);
CREATE TABLE days (day INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '30');
INSERT INTO days VALUES (1), (2), (2);
SELECT count(*) AS n FROM sales, days;
SELECT day, sum(amount) AS total FROM sales, days WHERE amount > 9 GROUP BY day;
