-- fires: fetch-columns-late
CREATE TABLE docs (id BIGINT, title STRING, lang STRING, embedding VECTOR(2));
SELECT title, id FROM docs WHERE lang = 'en' ORDER BY cosine_distance(embedding, [1, 2]) LIMIT 3;
SELECT id, _rowaddr, l2_distance(embedding, [1, 2]) AS d FROM docs ORDER BY d LIMIT 3;
