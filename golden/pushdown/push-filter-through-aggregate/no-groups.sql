-- declines: push-filter-through-aggregate global-aggregate
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT count(*) AS n FROM t HAVING 1 IN (SELECT a FROM t);
