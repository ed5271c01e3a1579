-- declines: push-filter-into-join null-side
-- Each of these is true of a padded row.
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE coalesce(r.b, 0) = 0;
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE r.b = 1 OR l.a = 1;
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE r.b NOT IN (SELECT a FROM l WHERE a < 0);
