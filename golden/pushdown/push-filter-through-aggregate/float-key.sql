-- 0.0 and -0.0 are one group, and this test tells them apart.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT x, count(*) AS n FROM t GROUP BY x HAVING CAST(x AS STRING) = '0.0';
