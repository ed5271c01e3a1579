-- A filter of only one input of the union would leave a group of one row, and a division by zero.
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (1, 1), (2, 2);
SELECT g.a, n FROM (
  SELECT a, 2 DIV (count(*) - 1) AS n FROM (SELECT a FROM t UNION ALL SELECT abs(b) FROM t) GROUP BY a
) g JOIN t ON g.a = t.b WHERE t.b < 2;
