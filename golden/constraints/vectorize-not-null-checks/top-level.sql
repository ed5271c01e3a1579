-- fires: vectorize-not-null-checks
-- fires: eliminate-transitions
-- The source declares id NOT NULL, which proves nothing.
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
INSERT INTO src VALUES (1, 'ann', 1), (2, 'albert', 2), (3, NULL, 0), (4, 'bo', NULL);
CREATE TABLE dst (id BIGINT NOT NULL, name STRING NOT NULL) USING delta LOCATION 'dst';
INSERT INTO dst SELECT id, name FROM src;
