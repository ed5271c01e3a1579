-- fires: prune-empty-plans
-- Each left row is still given.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a, r.b FROM l LEFT JOIN r ON FALSE;
