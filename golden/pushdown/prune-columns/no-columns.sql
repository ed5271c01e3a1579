-- fires: prune-columns
-- Rows are still counted when none of their columns is read.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT count(*) AS n FROM (SELECT k FROM l UNION ALL VALUES (1), (2));
SELECT 1 AS one FROM (SELECT max(a) FROM l);
