-- options: --rules flip-negated-sort.ts
-- fires: flip-negated-sort
CREATE TABLE readings (level INT);
SELECT level FROM readings ORDER BY -level;
