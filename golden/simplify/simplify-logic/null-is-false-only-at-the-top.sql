-- fires: simplify-logic
-- The first keeps no row with a NULL in a. In the second NULL is as good as FALSE, and in the third it is not.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a FROM t WHERE NOT (a = 1 AND a = 2);
SELECT a FROM t WHERE a = 1 OR (b = 2 AND NULL);
SELECT a FROM t WHERE (b = 2 AND NULL) IS NULL;
