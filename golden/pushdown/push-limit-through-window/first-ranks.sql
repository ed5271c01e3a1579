-- fires: push-limit-through-window
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (2, 1), (1, 2), (NULL, 3), (2, 4), (9, 5), (2, 6), (1, 7);
SELECT a, rank() OVER (ORDER BY a DESC), dense_rank() OVER (ORDER BY a DESC) FROM t ORDER BY a DESC LIMIT 3 OFFSET 2;
SELECT row_number() OVER () FROM t LIMIT 2 OFFSET 1;
SELECT b, lag(a) OVER (ORDER BY b), sum(a) OVER (ORDER BY b ROWS UNBOUNDED PRECEDING) FROM t ORDER BY b LIMIT 3;
