-- fires: vectorize-not-null-checks
-- Delta stores an empty partition value as NULL, so the filter does not prove the constraint.
CREATE TABLE src (id BIGINT, region STRING);
INSERT INTO src VALUES (1, 'eu'), (2, '');
CREATE TABLE dst (id BIGINT, region STRING NOT NULL) USING delta PARTITIONED BY (region) LOCATION 'dst';
INSERT INTO dst SELECT id, region FROM src WHERE region IS NOT NULL;
