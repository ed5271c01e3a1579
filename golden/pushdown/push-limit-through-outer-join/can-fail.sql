-- declines: push-limit-through-outer-join can-fail
CREATE TABLE l (k INT, a INT);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1), (2, 0), (3, 4), (NULL, 2);
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, 7);
SELECT a, b FROM l LEFT JOIN r ON l.k = r.k AND a * b < 9 LIMIT 2;
