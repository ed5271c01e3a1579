-- fires: push-filter-into-join
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a, r.b FROM l, r WHERE l.k = r.k AND l.a > 0 AND r.b < 5;
