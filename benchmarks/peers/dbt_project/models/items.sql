SELECT
    orders.id * 10 + n AS id,
    orders.id AS order_id,
    1 + (hash(orders.id, n, 10) % 32)::INT AS product_id,
    1 + (hash(orders.id, n, 11) % 9)::INT AS quantity,
    placed_at::DATE + n::INT AS shipped_on
FROM {{ ref('orders') }} AS orders, range(3) AS numbers (n)
WHERE n < hash(orders.id, 12) % 4
