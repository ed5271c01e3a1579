-- fires: turn-outer-joins-into-anti-joins
-- The last two stay, because a match can pass their filters.
CREATE TABLE l (k INT, a INT, x DOUBLE);
INSERT INTO l VALUES (1, 5, 0.5), (1, 5, 1.5), (2, 6, NULL), (NULL, 7, 2.5), (3, NULL, 0.5);
CREATE TABLE r (k INT, b INT);
INSERT INTO r VALUES (1, 8), (1, NULL), (NULL, 9), (NULL, 9), (3, 4);
SELECT a, b FROM l LEFT JOIN r ON l.k = r.k WHERE r.k IS NULL;
SELECT a FROM l LEFT JOIN r ON l.k = r.k WHERE b IS NULL;
SELECT a FROM l LEFT JOIN r ON l.k <=> r.k WHERE r.k IS NULL;
