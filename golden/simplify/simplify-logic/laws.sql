-- fires: simplify-logic
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a > 1 AND TRUE AS p, a > 1 OR TRUE AS q, NOT (a < b OR s IS NULL) AS r, (a > 1) = FALSE AS u, a = NULL AS v FROM t;
SELECT coalesce(NULL, a, 0, b) AS y FROM t;
