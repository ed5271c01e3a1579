-- One branch may be null; max() of no rows is null; a second roll may differ from the first.
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
CREATE FUNCTION roll(INT) RETURNS INT;
CREATE TABLE dst (n INT NOT NULL);
INSERT INTO dst SELECT n FROM src WHERE n > 0 UNION ALL SELECT n FROM src;
INSERT INTO dst SELECT max(n) FROM src WHERE n IS NOT NULL;
INSERT INTO dst SELECT roll(n) FROM src WHERE roll(n) IS NOT NULL;
