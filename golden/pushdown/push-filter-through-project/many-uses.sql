-- declines: push-filter-through-project too-large
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT y FROM (SELECT x * x * x + x * x + x + 1 AS y FROM t) WHERE y * y * y * y * y > 2;
