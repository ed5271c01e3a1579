-- fires: drop-proven-checks
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
INSERT INTO src VALUES (1, 'ann', 1), (2, 'albert', 2), (3, NULL, 0), (4, 'bo', NULL);
CREATE TABLE dst (id BIGINT NOT NULL, name STRING NOT NULL);
INSERT INTO dst VALUES (1, 'a'), (2, 'b');
INSERT INTO dst SELECT id + 1, coalesce(name, '?') FROM src WHERE id IS NOT NULL;
INSERT INTO dst SELECT count(*), name FROM src WHERE name LIKE 'a%' GROUP BY name;
INSERT INTO dst SELECT id, 'fixed' FROM src;
