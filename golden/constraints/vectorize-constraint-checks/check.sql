-- fires: vectorize-constraint-checks
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
CREATE TABLE dst (id BIGINT NOT NULL, n INT, CONSTRAINT positive CHECK (n > 0));
INSERT INTO dst SELECT id, n FROM src;
