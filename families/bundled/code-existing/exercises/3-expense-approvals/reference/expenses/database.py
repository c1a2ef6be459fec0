import sqlite3

# A file remembers how many of these it has run. Never edit one that is released: append another.
MIGRATIONS = [
    """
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
    """,
    """
    CREATE TABLE approvals (
        id INTEGER PRIMARY KEY, claim_id INTEGER NOT NULL REFERENCES claims,
        step TEXT NOT NULL, user_id TEXT NOT NULL REFERENCES users, UNIQUE (claim_id, step)
    );
    """,
]


def connect(path=":memory:"):
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    done = db.execute("PRAGMA user_version").fetchone()[0]
    for number, script in enumerate(MIGRATIONS[done:], done + 1):
        db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
    return db
