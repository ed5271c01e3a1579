-- fires: prune-columns
-- Rows are still counted when none of their columns is read.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT count(*) AS n FROM (SELECT k FROM l UNION ALL VALUES (1), (2));
SELECT 1 AS one FROM (SELECT max(a) FROM l);
