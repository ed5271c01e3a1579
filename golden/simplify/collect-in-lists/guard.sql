-- fires: collect-in-lists
-- The list guards the cast, as its first comparison did.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a FROM t WHERE s = '*' OR CAST(s AS INT) > 0 OR s = '?' OR s = '-';
