-- declines: prune-empty-plans global-aggregate
-- The first gives a 0, and the second no row.
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT count(*) AS n FROM t WHERE FALSE;
SELECT count(*) AS n FROM t HAVING FALSE;
