-- fires: push-filter-into-union
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT * FROM (SELECT k, a FROM l UNION ALL SELECT b, k FROM r) WHERE k > 1;
