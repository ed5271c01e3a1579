-- fires: push-filter-through-window
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT * FROM (SELECT k, sum(b) OVER (PARTITION BY k) AS total FROM r) WHERE k < 3;
