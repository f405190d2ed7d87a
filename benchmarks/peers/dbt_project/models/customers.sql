SELECT
    n AS id,
    ['Europe', 'Asia', 'Americas', NULL][1 + (hash(n, 1) % 4)::INT] AS region,
    ['large', 'medium', 'small'][1 + (hash(n, 2) % 3)::INT] AS seg,
    DATE '2024-01-01' + (hash(n, 3) % 700)::INT AS joined_on
FROM range(1, 201) AS numbers (n)
