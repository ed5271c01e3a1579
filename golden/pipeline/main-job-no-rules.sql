-- With no rule at all, the plan already masks its scan and checks its write.
-- options: --allow docs=../../examples/eligible.mask --param q=@../../examples/query.json --only ''
CREATE TABLE docs USING parquet LOCATION '../../examples/docs/';
CREATE TABLE picks (id BIGINT NOT NULL, title STRING NOT NULL) USING delta LOCATION 'picks';
INSERT INTO picks
SELECT id, title FROM docs WHERE lang = 'en' ORDER BY cosine_distance(embedding, :q) LIMIT 10;
