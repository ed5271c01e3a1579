-- fires: simplify-logic
-- For a NULL this is NULL, so the filter stays.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a FROM t WHERE a = 1 OR NOT a = 1;
