-- declines: push-limit-through-project varying-function
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT roll(a) AS r FROM t ORDER BY r LIMIT 3;
