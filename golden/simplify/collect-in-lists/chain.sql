-- fires: collect-in-lists
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a FROM t WHERE a = 1 OR b = 9 OR 2 = a OR a = 3;
