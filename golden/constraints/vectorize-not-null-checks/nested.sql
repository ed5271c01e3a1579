-- options: --disable vectorize-constraint-checks
-- declines: vectorize-not-null-checks not-top-level-not-null
CREATE TABLE src (who STRUCT<name: STRING>);
CREATE TABLE dst (who STRUCT<name: STRING NOT NULL>) USING delta LOCATION 'dst';
INSERT INTO dst SELECT who FROM src;
