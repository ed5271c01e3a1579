-- fires: simplify-logic
-- The first keeps no row with a NULL in a. In the second NULL is as good as FALSE, and in the third it is not.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
INSERT INTO t VALUES (1, 3, '7', 0.0), (2, 10, '*', -0.0D), (NULL, 2, NULL, 1.5), (3, NULL, '-4', CAST('NaN' AS DOUBLE)), (2, 12, '9', NULL), (9, 1, '1', 2.5);
SELECT a FROM t WHERE NOT (a = 1 AND a = 2);
SELECT a FROM t WHERE a = 1 OR (b = 2 AND NULL);
SELECT a FROM t WHERE (b = 2 AND NULL) IS NULL;
