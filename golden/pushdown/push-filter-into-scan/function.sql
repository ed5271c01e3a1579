-- fires: push-filter-into-scan
-- declines: push-filter-into-scan row-only-function
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT a FROM t WHERE roll(a) > 3 AND b > 2;
