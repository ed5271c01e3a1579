-- fires: push-join-condition
-- A left row with a <= 0 is still given, unmatched.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a, r.b FROM l LEFT JOIN r ON l.k = r.k AND l.a > 0 AND r.b > 0;
