-- fires: drop-unused-subqueries
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT a FROM l WHERE (FALSE AND k IN (SELECT k FROM r)) OR a IN (SELECT b FROM r WHERE k > 0);
