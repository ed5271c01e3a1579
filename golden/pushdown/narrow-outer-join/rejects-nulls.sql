-- fires: narrow-outer-join
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE r.b = 1;
