-- declines: fold-constants would-fail
-- Only a row with a > 100 may raise the error.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT CASE WHEN a > 100 THEN 1 div 0 ELSE 0 END AS y FROM t;
