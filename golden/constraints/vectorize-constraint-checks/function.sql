-- declines: vectorize-constraint-checks row-only-function
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
CREATE FUNCTION roll(INT) RETURNS INT;
CREATE TABLE dst (id BIGINT NOT NULL, n INT, CONSTRAINT lucky CHECK (roll(n) > 0));
INSERT INTO dst SELECT id, n FROM src;
