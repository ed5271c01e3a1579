-- declines: decorrelate-subqueries can-fail
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT CASE WHEN k > 9 THEN (SELECT 8 div min(b) FROM r) END AS b FROM l;
