-- A Sort runs only on batches, so each call has its own pair.
CREATE TABLE t (a INT, s STRING);
CREATE FUNCTION f(STRING) RETURNS INT;
SELECT f(s) AS n FROM (SELECT a, s FROM t WHERE f(s) > 0 ORDER BY a LIMIT 3) AS firsts;
