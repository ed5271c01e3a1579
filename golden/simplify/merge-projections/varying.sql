-- declines: merge-projections varying-function
-- Both columns show one roll.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT r AS first, r AS second FROM (SELECT roll(a) AS r FROM t);
