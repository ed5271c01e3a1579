-- options: --rules remove-sort-below-count.ts
-- fires: remove-sort-below-count
CREATE TABLE readings (level DOUBLE);
SELECT count(level) AS n FROM (SELECT level FROM readings ORDER BY level) sorted;
