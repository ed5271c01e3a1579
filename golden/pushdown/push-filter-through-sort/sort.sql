-- fires: push-filter-through-sort
-- declines: push-filter-through-sort can-fail
-- The limit may stop before the division meets a zero.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT * FROM (SELECT * FROM t ORDER BY s) WHERE a > 0 AND a div b > 1 LIMIT 1;
