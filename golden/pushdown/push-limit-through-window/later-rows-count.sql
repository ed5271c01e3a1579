-- These need rows past the limit: a count of all rows, another order, a share of all rows, the next row, and rows that tie.
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (2, 1), (1, 2), (NULL, 3), (2, 4), (9, 5), (2, 6), (1, 7);
SELECT b, count(*) OVER () FROM t ORDER BY b LIMIT 2;
SELECT b, rank() OVER (ORDER BY b DESC) FROM t ORDER BY b LIMIT 2;
SELECT b, percent_rank() OVER (ORDER BY b) FROM t ORDER BY b LIMIT 2;
SELECT b, lead(a) OVER (ORDER BY b) FROM t ORDER BY b LIMIT 2;
SELECT a, sum(b) OVER (ORDER BY a) FROM t ORDER BY a LIMIT 2;
