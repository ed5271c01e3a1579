-- Both reads of the table get both outside masks.
-- options: --allow people=eligible.txt --block people=withdrawn.csv
CREATE TABLE people (id BIGINT, boss BIGINT, name STRING, city STRING);
SELECT p.name, b.name AS boss FROM people p JOIN people b ON p.boss = b.id WHERE b.city = 'Zürich';
