-- fires: merge-limits
-- Rows 28 and 29, and then the first 5 of 10.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
INSERT INTO t VALUES (1, 3, '7', 0.0), (2, 10, '*', -0.0D), (NULL, 2, NULL, 1.5), (3, NULL, '-4', CAST('NaN' AS DOUBLE)), (2, 12, '9', NULL), (9, 1, '1', 2.5);
SELECT * FROM (SELECT * FROM t LIMIT 10 OFFSET 20) LIMIT 5 OFFSET 8;
SELECT * FROM (SELECT * FROM t ORDER BY a LIMIT 10) LIMIT 5;
