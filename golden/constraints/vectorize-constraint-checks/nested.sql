-- fires: vectorize-constraint-checks
CREATE TABLE src (who STRUCT<name: STRING>);
CREATE TABLE dst (who STRUCT<name: STRING NOT NULL>);
INSERT INTO dst SELECT who FROM src;
