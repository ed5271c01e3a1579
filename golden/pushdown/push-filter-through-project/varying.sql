-- fires: push-filter-through-project
-- declines: push-filter-through-project varying-function
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT r FROM (SELECT roll(a) AS r, b FROM t) WHERE r > 3 AND b > 0;
