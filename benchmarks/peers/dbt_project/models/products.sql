SELECT n AS id, ['tools', 'paint', 'wood', NULL][1 + (hash(n, 4) % 4)::INT] AS category
FROM range(1, 31) AS numbers (n)
