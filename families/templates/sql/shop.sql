CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, total REAL);
INSERT INTO customers VALUES (1, 'Alder Bakery', 'Leeds'), (2, 'Birch Garage', 'York'), (3, 'Cedar Cafe', 'Leeds');
INSERT INTO orders VALUES (1, 1, 120.5), (2, 1, 80), (3, 2, 310), (4, 3, 45);
