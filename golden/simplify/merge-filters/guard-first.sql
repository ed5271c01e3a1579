-- fires: merge-filters
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT s FROM (SELECT * FROM t WHERE s <> '*') WHERE CAST(s AS INT) > 0;
