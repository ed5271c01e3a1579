-- fires: drop-unused-joins
-- Only the first join goes: NULLs repeat under UNIQUE, and b has no RELY.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
CREATE TABLE u (k INT UNIQUE NOT ENFORCED RELY, b INT, CONSTRAINT pk PRIMARY KEY (b) NOT ENFORCED);
INSERT INTO u VALUES (1, 5), (NULL, 5), (NULL, 6);
SELECT a FROM l LEFT JOIN u ON l.k = u.k;
SELECT a FROM l LEFT JOIN u ON l.k <=> u.k;
SELECT a FROM l LEFT JOIN u ON l.a = u.b;
