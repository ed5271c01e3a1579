-- fires: drop-needless-distincts
-- The first row is distinct whatever it is. The second may not be.
CREATE TABLE t (a INT);
INSERT INTO t VALUES (1), (1), (2);
SELECT EXISTS (SELECT DISTINCT a FROM t) AS found;
SELECT count(*) AS n FROM (SELECT DISTINCT a FROM t LIMIT 1 OFFSET 2);
