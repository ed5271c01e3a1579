-- fails: parameter
CREATE TABLE t (a INT);
SELECT a FROM t WHERE a IN (SELECT :p);
