-- fires: push-filter-through-project
-- The outer a is the inner a + 1.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a FROM (SELECT a + 1 AS a FROM t) WHERE a = 2;
