-- declines: push-limit-through-project too-large
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT * FROM (SELECT x * x * x + x * x + x + 1 AS y FROM t) ORDER BY y * y * y * y * y LIMIT 3;
