-- fires: order-joins
CREATE TABLE sales (item INT, store INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '1000000');
CREATE TABLE items (id INT, colour STRING) TBLPROPERTIES ('spark.sql.statistics.numRows' = '1000');
CREATE TABLE stores (id INT, city STRING) TBLPROPERTIES ('spark.sql.statistics.numRows' = '100');
SELECT city FROM stores JOIN sales ON stores.id = store JOIN items ON items.id = item WHERE colour = 'red';
