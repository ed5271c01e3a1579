-- fires: push-filter-through-aggregate
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a, sum(b) AS total FROM t GROUP BY a HAVING a > 1 AND sum(b) > 10;
