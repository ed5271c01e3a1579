-- fires: push-limit-through-project
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT * FROM (SELECT a + b AS y, upper(s) AS u FROM t) ORDER BY y LIMIT 3;
SELECT * FROM (SELECT a + b AS y FROM t) LIMIT 3;
