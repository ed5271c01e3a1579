-- With a = 2147483645 and b = -2 this fits an INT, and (3 + a) + b does not.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
INSERT INTO t VALUES (1, 3, '7', 0.0), (2, 10, '*', -0.0D), (NULL, 2, NULL, 1.5), (3, NULL, '-4', CAST('NaN' AS DOUBLE)), (2, 12, '9', NULL), (9, 1, '1', 2.5);
SELECT (a + 1) + (b + 2) AS y FROM t;
