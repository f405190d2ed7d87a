-- Some orders have no customer, and some have one that does not exist.
SELECT
    n AS id,
    NULLIF((hash(n, 5) % 210)::INT, 0) AS customer_id,
    ['paid', 'paid', 'open', 'void'][1 + (hash(n, 6) % 4)::INT] AS status,
    ['web', 'shop', 'phone', NULL][1 + (hash(n, 7) % 4)::INT] AS channel,
    (hash(n, 8) % 90000)::INT AS cents,
    TIMESTAMP '2024-01-01' + to_seconds((hash(n, 9) % 63000000)::INT) AS placed_at
FROM range(1, 5001) AS numbers (n)
