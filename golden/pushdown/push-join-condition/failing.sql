-- declines: push-join-condition can-fail
-- A row with no partner may hold text that is no number.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a FROM l JOIN r ON l.k = r.k WHERE CAST(l.s AS INT) > 0;
