-- fires: push-filter-into-join
-- declines: push-filter-into-join null-side
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
SELECT l.a FROM l LEFT JOIN r ON l.k = r.k WHERE r.k IS NULL AND l.a > 0;
