-- fires: propagate-constants
-- A guard is not changed, and no float is fixed by an equality.
CREATE TABLE t (x INT, y BIGINT, d DATE, ts TIMESTAMP, s STRING, f DOUBLE);
INSERT INTO t VALUES (100, 5, DATE '1995-01-01', TIMESTAMP '1995-03-31 23:59:59', 'PROMO x', 0D), (7, 3, DATE '1996-01-01', TIMESTAMP '1995-04-01 00:00:00', 'green', -0D),
  (0, 9007199254740993, DATE '1995-12-31', TIMESTAMP '1995-03-01 00:00:00', 'PROMP', 1D), (NULL, NULL, NULL, NULL, NULL, NULL);
SELECT x FROM t WHERE x = 7 AND y < x + 10;
SELECT x FROM t WHERE x <> y AND 1 DIV (x - y) < 1 AND x = 7;
SELECT x FROM t WHERE f = 0 AND CAST(f AS STRING) < s;
