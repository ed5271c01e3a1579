-- fires: drop-proven-checks
-- Above the join, only the left side is still free of nulls.
CREATE TABLE src (id BIGINT NOT NULL, name STRING, n INT);
INSERT INTO src VALUES (1, 'ann', 1), (2, 'albert', 2), (3, NULL, 0), (4, 'bo', NULL);
CREATE TABLE dst (id BIGINT NOT NULL, name STRING NOT NULL);
INSERT INTO dst
SELECT a.id, b.name
FROM (SELECT * FROM src WHERE id IS NOT NULL) a
LEFT JOIN (SELECT n, 'x' AS name FROM src) b ON a.n = b.n;
