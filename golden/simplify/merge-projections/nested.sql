-- fires: merge-projections
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT y + 1 AS z, b FROM (SELECT a * 2 AS y, b FROM t);
SELECT b, a FROM t;
