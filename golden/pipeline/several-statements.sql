CREATE TABLE events (id BIGINT, kind STRING);
CREATE TABLE archive (id BIGINT NOT NULL, kind VARCHAR(8));
CREATE MASK recent ON events ALLOW FROM 'eligible.txt';
INSERT INTO archive SELECT id, kind FROM events WHERE _rowaddr NOT IN MASK recent;
WITH everything AS (SELECT id, kind FROM events UNION ALL SELECT id, kind FROM archive)
SELECT id FROM everything WHERE kind = 'click' LIMIT 20
