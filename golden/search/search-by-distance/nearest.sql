-- fires: search-by-distance
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
CREATE MASK m ON docs ALLOW VALUES (0, 2, 4294967297);
SELECT embedding FROM docs WHERE _rowaddr IN MASK m AND lang = 'en' ORDER BY l2_distance(embedding, [1, 2]) LIMIT 3;
SELECT embedding FROM docs ORDER BY dot_distance([1, 2], embedding) LIMIT 3 OFFSET 2;
