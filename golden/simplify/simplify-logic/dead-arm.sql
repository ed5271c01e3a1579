-- fires: simplify-logic
-- The arm that fails is dropped, and never evaluated.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT CASE WHEN FALSE THEN 1 div 0 WHEN a > 0 THEN 1 WHEN TRUE THEN 2 ELSE 3 END AS y FROM t;
