-- A database file as the version in base/ writes it.
CREATE TABLE users (id TEXT PRIMARY KEY, team TEXT NOT NULL, role TEXT NOT NULL);
CREATE TABLE claims (
    id INTEGER PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, title TEXT NOT NULL,
    cents INTEGER NOT NULL, currency TEXT NOT NULL, euro_cents INTEGER NOT NULL, status TEXT NOT NULL
);
CREATE TABLE log (
    id INTEGER PRIMARY KEY, claim_id INTEGER NOT NULL REFERENCES claims,
    user_id TEXT NOT NULL REFERENCES users, action TEXT NOT NULL, note TEXT
);
INSERT INTO users VALUES
    ('e1', 'sales', 'employee'), ('m1', 'sales', 'manager'), ('m2', 'sales', 'manager'),
    ('e2', 'office', 'employee'), ('m3', 'office', 'manager'),
    ('f1', 'office', 'finance'), ('f2', 'office', 'finance'),
    ('d1', 'office', 'director'), ('d2', 'office', 'director');
INSERT INTO claims VALUES
    (1, 'e1', 'Laptop', 80000, 'EUR', 80000, 'submitted'),
    (2, 'e1', 'Trade fair', 900000, 'EUR', 900000, 'approved');
INSERT INTO log VALUES (1, 1, 'e1', 'submitted', NULL), (2, 2, 'e1', 'submitted', NULL), (3, 2, 'm1', 'approved', NULL);
PRAGMA user_version = 1;
