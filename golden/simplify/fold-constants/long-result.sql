SELECT repeat('ab', 5000) AS long;
