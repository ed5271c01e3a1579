-- declines: push-filter-into-scan can-fail
-- The function may be what keeps a zero from the division.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
INSERT INTO t VALUES (1, 3, '7', 0.0), (2, 10, '*', -0.0D), (NULL, 2, NULL, 1.5), (3, NULL, '-4', CAST('NaN' AS DOUBLE)), (2, 12, '9', NULL), (9, 1, '1', 2.5);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT a FROM t WHERE roll(b) > 0 AND a div b > 2;
