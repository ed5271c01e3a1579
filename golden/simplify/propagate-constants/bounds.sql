-- fires: propagate-constants
-- A bound passes along a chain, and only in its own direction.
CREATE TABLE t (a INT, b INT, c INT);
INSERT INTO t VALUES (1, 2, 3), (9, 9, 10), (30, 40, 50), (NULL, 2, 3);
SELECT a FROM t WHERE a <= b AND c > b AND c < 10;
SELECT a FROM t WHERE a = b AND b BETWEEN 5 AND 20;
SELECT a FROM t WHERE a < b AND b < 10 AND a > 20;
SELECT a FROM t WHERE a < b AND b > 10;
