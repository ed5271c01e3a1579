-- options: --disable vectorize-constraint-checks
-- declines: vectorize-not-null-checks not-top-level-not-null
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
INSERT INTO src VALUES (1, 'ann', 1), (2, 'albert', 2), (3, NULL, 0), (4, 'bo', NULL);
CREATE TABLE dst (id BIGINT NOT NULL, n INT, CONSTRAINT positive CHECK (n > 0)) USING delta LOCATION 'dst';
INSERT INTO dst SELECT id, n FROM src;
