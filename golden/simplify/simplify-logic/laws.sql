-- fires: simplify-logic
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
INSERT INTO t VALUES (1, 3, '7', 0.0), (2, 10, '*', -0.0D), (NULL, 2, NULL, 1.5), (3, NULL, '-4', CAST('NaN' AS DOUBLE)), (2, 12, '9', NULL), (9, 1, '1', 2.5);
SELECT a > 1 AND TRUE AS p, a > 1 OR TRUE AS q, NOT (a < b OR s IS NULL) AS r, (a > 1) = FALSE AS u, a = NULL AS v FROM t;
SELECT coalesce(NULL, a, 0, b) AS y FROM t;
