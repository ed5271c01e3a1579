-- options: --rules flip-negated-sort.ts
-- declines: flip-negated-sort may-be-nan
CREATE TABLE readings (level DOUBLE);
SELECT level FROM readings ORDER BY -level;
