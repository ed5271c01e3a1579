CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
CREATE TABLE link (a INT, b INT);
INSERT INTO link VALUES (1, 4), (4, 1), (0, 0), (NULL, 1);
SELECT l.k FROM l, link, r WHERE l.a = link.a AND r.b = link.b;
