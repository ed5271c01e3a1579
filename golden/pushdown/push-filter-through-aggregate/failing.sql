-- declines: push-filter-through-aggregate can-fail
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT s, count(*) AS n FROM t GROUP BY s HAVING count(*) > 5 AND CAST(s AS INT) > 0;
