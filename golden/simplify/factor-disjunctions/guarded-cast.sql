-- declines: factor-disjunctions can-fail
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT k FROM l WHERE (s <> 'x' AND CAST(s AS INT) > 0) OR (k = 2 AND CAST(s AS INT) > 0);
