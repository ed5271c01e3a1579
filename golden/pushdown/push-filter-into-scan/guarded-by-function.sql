-- declines: push-filter-into-scan can-fail
-- The function may be what keeps a zero from the division.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT a FROM t WHERE roll(b) > 0 AND a div b > 2;
