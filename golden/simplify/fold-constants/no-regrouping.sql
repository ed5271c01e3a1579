-- With a = 2147483645 and b = -2 this fits an INT, and (3 + a) + b does not.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT (a + 1) + (b + 2) AS y FROM t;
