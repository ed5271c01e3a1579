-- declines: vectorize-constraint-checks row-only-function
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
INSERT INTO src VALUES (1, 'ann', 1), (2, 'albert', 2), (3, NULL, 0), (4, 'bo', NULL);
CREATE FUNCTION roll(INT) RETURNS INT;
CREATE TABLE dst (id BIGINT NOT NULL, n INT, CONSTRAINT lucky CHECK (roll(n) > 0));
INSERT INTO dst SELECT id, n FROM src;
