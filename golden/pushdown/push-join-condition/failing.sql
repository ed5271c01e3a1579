-- declines: push-join-condition can-fail
-- A row with no partner may hold text that is no number.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT l.a FROM l JOIN r ON l.k = r.k WHERE CAST(l.s AS INT) > 0;
