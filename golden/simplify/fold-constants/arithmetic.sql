-- fires: fold-constants
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a + (2 * 3) AS y, upper('ab') || 'c' AS z, 7 / 2 AS half, 7 div 2 AS whole FROM t WHERE b > 10 - 1;
