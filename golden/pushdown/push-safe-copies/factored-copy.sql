-- fires: push-safe-copies, factor-disjunctions
-- Only the copy can be factored, after which it must not be made again.
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (1, 2), (3, 1), (NULL, 4);
SELECT count(*) AS n FROM t x, t y, t z
WHERE x.a < y.b AND 6 DIV x.a = 2 OR x.b = y.a AND 6 DIV x.a = 2;
