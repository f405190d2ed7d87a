SELECT DATE '2024-01-01' + n::INT AS day FROM range(800) AS numbers (n)
