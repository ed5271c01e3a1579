-- fires: vectorize-constraint-checks
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
CREATE TABLE dst (id BIGINT NOT NULL, name VARCHAR(3));
INSERT INTO dst SELECT id, name FROM src;
