-- fires: search-by-distance
-- declines: push-filter-through-sort above-limit
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT id FROM (SELECT * FROM docs ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3) WHERE lang = 'en';
