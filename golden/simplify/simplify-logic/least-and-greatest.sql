-- fires: simplify-logic
-- These functions skip NULLs. Under a NOT, the comparison is turned round first.
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (1, 1), (20, 2), (20, 30), (NULL, 0), (NULL, 9), (7, NULL), (NULL, NULL);
SELECT a, b FROM t WHERE greatest(a, b) > 5;
SELECT a, b FROM t WHERE least(a, b) > 5;
SELECT a, b FROM t WHERE least(a, 100) >= 10;
SELECT a, b FROM t WHERE NOT greatest(a, b) > 5;
SELECT a, b, least(a, b) > 5 AS is_large FROM t;
