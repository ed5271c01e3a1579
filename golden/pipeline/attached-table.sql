-- options: --table docs=../../examples/docs --param 'lang="en"'
SELECT title FROM docs WHERE lang = :lang ORDER BY id DESC LIMIT 3;
