-- fires: compute-before-explode
CREATE TABLE t (k INT, l ARRAY<INT>);
INSERT INTO t VALUES (1, array(2, 0, 1)), (2, array(0)), (3, NULL), (4, array(NULL, 0));
SELECT k, e, l[e] AS item FROM t LATERAL VIEW explode(l) x AS e ORDER BY k, e;
