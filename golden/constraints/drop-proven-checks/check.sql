-- fires: drop-proven-checks
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
INSERT INTO src VALUES (1, 'ann', 1), (2, 'albert', 2), (3, NULL, 0), (4, 'bo', NULL);
CREATE TABLE dst (n INT, code VARCHAR(2), CONSTRAINT positive CHECK (n > 0));
INSERT INTO dst SELECT n, 'ab' FROM src WHERE n > 0;
INSERT INTO dst VALUES (1, 'abc');
INSERT INTO dst VALUES (1, 'a'), (NULL, 'b');
