-- fires: push-filter-into-scan
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT a FROM t WHERE s = 'en' AND b > 2;
