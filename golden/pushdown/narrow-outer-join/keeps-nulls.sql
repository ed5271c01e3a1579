-- declines: push-filter-into-join null-side
-- Each of these is true of a padded row.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE coalesce(r.b, 0) = 0;
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE r.b = 1 OR l.a = 1;
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE r.b NOT IN (SELECT a FROM l WHERE a < 0);
