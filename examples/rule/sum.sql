-- options: --rules remove-sort-below-count.ts
-- declines: remove-sort-below-count not-a-count
CREATE TABLE readings (level DOUBLE);
SELECT sum(level) AS total FROM (SELECT level FROM readings ORDER BY level) sorted;
