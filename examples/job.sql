-- The ten eligible English articles nearest to a query vector, appended to a Delta table that takes no nulls:
--   rowless explain examples/job.sql --allow docs=examples/eligible.mask --param q=@examples/query.json
CREATE TABLE docs USING parquet LOCATION 'docs/';
CREATE TABLE picks (id BIGINT NOT NULL, title STRING NOT NULL) USING delta LOCATION 'picks';

INSERT INTO picks
SELECT id, title FROM docs WHERE lang = 'en' ORDER BY cosine_distance(embedding, :q) LIMIT 10;
