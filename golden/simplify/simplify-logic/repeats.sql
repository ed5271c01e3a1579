-- fires: simplify-logic
-- The second roll may differ from the first.
CREATE TABLE t (a INT);
CREATE FUNCTION roll(INT) RETURNS INT;
SELECT a FROM t WHERE a > 0 AND roll(a) > 3 AND a > 0 AND roll(a) > 3;
