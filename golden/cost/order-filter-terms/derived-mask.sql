-- fires: order-filter-terms
-- The term that becomes a mask stays first, though it searches text.
CREATE TABLE t (x INT, s STRING);
CREATE TABLE u (k INT);
SELECT x FROM t WHERE (s LIKE '%a%' OR x IN (SELECT k FROM u)) AND s LIKE '%b%' AND x > 7;
