"""A claim is submitted, then approved or rejected, and an approved one is paid.

Every public function takes the connection and the acting user. One that changes a claim logs that, commits, and returns
the claim.
"""

from expenses import policy
from expenses.errors import ForbiddenError, InputError, MissingError, StateError, UnknownUserError


def submit(db, user_id, title, cents, currency="EUR"):
    _user(db, user_id)
    row = (user_id, _text(title, "title"), cents, currency, policy.worth(cents, currency))
    with db:
        claim_id = db.execute(
            "INSERT INTO claims (user_id, title, cents, currency, euro_cents, status)"
            " VALUES (?, ?, ?, ?, ?, 'submitted')",
            row,
        ).lastrowid
        _log(db, claim_id, user_id, "submitted")
    return _claim(db, claim_id)


def get(db, user_id, claim_id):
    user, claim = _user(db, user_id), _claim(db, claim_id)
    if not policy.may_see(user, claim):
        raise ForbiddenError(f"{user_id} may not see claim {claim_id}")
    return claim


def approve(db, user_id, claim_id):
    claim = _check(db, user_id, claim_id, "submitted", policy.may_decide)
    step = claim["next_step"]
    with db:
        db.execute("INSERT INTO approvals (claim_id, step, user_id) VALUES (?, ?, ?)", (claim_id, step, user_id))
        if step == policy.steps_for(claim)[-1]:
            db.execute("UPDATE claims SET status = 'approved' WHERE id = ?", (claim_id,))
        _log(db, claim_id, user_id, "approved")
    return _claim(db, claim_id)


def reject(db, user_id, claim_id, note):
    _check(db, user_id, claim_id, "submitted", policy.may_decide)
    return _move(db, user_id, claim_id, "rejected", _text(note, "note"))


def pay(db, user_id, claim_id):
    _check(db, user_id, claim_id, "approved", policy.may_pay)
    return _move(db, user_id, claim_id, "paid")


def inbox(db, user_id):
    user = _user(db, user_id)
    rows = db.execute("SELECT id FROM claims WHERE status = 'submitted' ORDER BY euro_cents DESC, id").fetchall()
    waiting = [_claim(db, row["id"]) for row in rows]
    return [claim for claim in waiting if policy.may_decide(user, claim)]


def team_total(db, user_id):
    """What the user's team has spent or is about to, in euro cents."""
    return db.execute(
        "SELECT COALESCE(SUM(euro_cents), 0) FROM claims JOIN users ON users.id = user_id"
        " WHERE team = ? AND status != 'rejected'",
        (_user(db, user_id)["team"],),
    ).fetchone()[0]


def _user(db, user_id):
    user = db.execute("SELECT * FROM users WHERE id = ?", (user_id,)).fetchone()
    if user is None:
        raise UnknownUserError(f"there is no user {user_id}")
    return user


def _claim(db, claim_id):
    query = "SELECT claims.*, team FROM claims JOIN users ON users.id = user_id WHERE claims.id = ?"
    row = db.execute(query, (claim_id,)).fetchone()
    if row is None:
        raise MissingError(f"there is no claim {claim_id}")
    log = db.execute("SELECT action, user_id, note FROM log WHERE claim_id = ? ORDER BY id", (claim_id,))
    taken = db.execute("SELECT step, user_id FROM approvals WHERE claim_id = ? ORDER BY id", (claim_id,)).fetchall()
    return {
        **row,
        "log": [dict(line) for line in log],
        "approvals": [dict(approval) for approval in taken],
        "next_step": policy.steps_for(row)[len(taken)] if row["status"] == "submitted" else None,
    }


def _check(db, user_id, claim_id, status, is_allowed):
    user, claim = _user(db, user_id), _claim(db, claim_id)
    if claim["status"] != status:
        raise StateError(f"claim {claim_id} is {claim['status']}")
    if not is_allowed(user, claim):
        raise ForbiddenError(f"{user_id} may not do this to claim {claim_id}")
    return claim


def _move(db, user_id, claim_id, status, note=None):
    with db:
        db.execute("UPDATE claims SET status = ? WHERE id = ?", (status, claim_id))
        _log(db, claim_id, user_id, status, note)
    return _claim(db, claim_id)


def _log(db, claim_id, user_id, action, note=None):
    row = (claim_id, user_id, action, note)
    db.execute("INSERT INTO log (claim_id, user_id, action, note) VALUES (?, ?, ?, ?)", row)


def _text(value, name):
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"a {name} is needed")
    return value.strip()
