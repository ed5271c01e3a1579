-- fires: merge-limits
-- Rows 28 and 29, and then the first 5 of 10.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT * FROM (SELECT * FROM t LIMIT 10 OFFSET 20) LIMIT 5 OFFSET 8;
SELECT * FROM (SELECT * FROM t ORDER BY a LIMIT 10) LIMIT 5;
