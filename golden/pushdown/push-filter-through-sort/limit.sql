-- declines: push-filter-through-sort above-limit
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT * FROM (SELECT a FROM t LIMIT 1) WHERE a = 2;
SELECT * FROM (SELECT a FROM t ORDER BY a LIMIT 1) WHERE a = 2;
