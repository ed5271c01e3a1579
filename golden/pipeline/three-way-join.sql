-- The first two tables share no predicate, so joining them as written would make a cross product.
CREATE TABLE customers (id BIGINT, name STRING, region STRING);
CREATE TABLE items (order_id BIGINT, price DOUBLE, quantity INT, note STRING);
CREATE TABLE orders (id BIGINT, customer_id BIGINT, status STRING);
SELECT c.name, sum(i.price * i.quantity) AS revenue
FROM customers c, items i, orders o
WHERE c.id = o.customer_id AND o.id = i.order_id AND c.region = 'north' AND i.quantity > 2 + 3
GROUP BY c.name
ORDER BY revenue DESC
LIMIT 5;
