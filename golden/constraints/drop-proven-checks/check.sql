-- fires: drop-proven-checks
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
CREATE TABLE dst (n INT, code VARCHAR(2), CONSTRAINT positive CHECK (n > 0));
INSERT INTO dst SELECT n, 'ab' FROM src WHERE n > 0;
INSERT INTO dst VALUES (1, 'abc');
INSERT INTO dst VALUES (1, 'a'), (NULL, 'b');
