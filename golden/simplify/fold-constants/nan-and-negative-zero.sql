-- x * 0 is NaN for NaN, x + 0 is 0.0 for -0.0, and x = x is NULL for NULL.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT x * 0 AS product, x + 0 AS total, x = x AS same FROM t;
