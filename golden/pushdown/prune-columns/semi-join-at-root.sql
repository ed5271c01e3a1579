-- fires: prune-columns
-- Nothing above the join chooses columns, and x is still not read.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
WITH n AS (SELECT k, count(*) c FROM r GROUP BY k) SELECT k, c FROM n WHERE EXISTS (SELECT 1 FROM l WHERE l.k = n.k AND l.a > n.c);
