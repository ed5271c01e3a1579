-- fires: drop-proven-checks
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
CREATE TABLE dst (id BIGINT NOT NULL, name STRING NOT NULL);
INSERT INTO dst VALUES (1, 'a'), (2, 'b');
INSERT INTO dst SELECT id + 1, coalesce(name, '?') FROM src WHERE id IS NOT NULL;
INSERT INTO dst SELECT count(*), name FROM src WHERE name LIKE 'a%' GROUP BY name;
INSERT INTO dst SELECT id, 'fixed' FROM src;
