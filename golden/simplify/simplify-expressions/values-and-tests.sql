-- fires: simplify-expressions
-- A row whose x is NULL takes the ELSE.
CREATE TABLE t (x INT, y BIGINT, d DATE, ts TIMESTAMP, s STRING, f DOUBLE);
INSERT INTO t VALUES (100, 5, DATE '1995-01-01', TIMESTAMP '1995-03-31 23:59:59', 'PROMO x', 0D), (7, 3, DATE '1996-01-01', TIMESTAMP '1995-04-01 00:00:00', 'green', -0D),
  (0, 9007199254740993, DATE '1995-12-31', TIMESTAMP '1995-03-01 00:00:00', 'PROMP', 1D), (NULL, NULL, NULL, NULL, NULL, NULL);
SELECT x + 0 AS a, 1 * y AS b, f + 0 AS c, named_struct('a', x, 'b', s).b AS e FROM t WHERE x = x;
SELECT x FROM t WHERE CASE WHEN x < 100 THEN 'low' ELSE 'high' END = 'low';
SELECT x FROM t WHERE CASE WHEN x < 100 THEN 'low' ELSE 'high' END = 'high';
