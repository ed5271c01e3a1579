-- fires: simplify-logic
-- A test that only turns NULL into FALSE stays under a NOT, and in a predicate that can fail.
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (1, 1), (20, 2), (NULL, 0);
SELECT a FROM t WHERE (a < 10) IS TRUE OR (b < 2) IS FALSE;
SELECT a FROM t WHERE coalesce(a < 10, FALSE);
SELECT a FROM t WHERE CASE WHEN a < 10 THEN b = 1 ELSE FALSE END;
SELECT a FROM t WHERE NOT coalesce(a < 10, FALSE);
SELECT a FROM t WHERE coalesce(a < 10, FALSE) AND 1 DIV b = 1 OR a = 20;
