"""The editions that models draft answers for, and the answers that a person has confirmed."""

from sqlalchemy import Connection, select

from db.tables import confirmations, drafts
from db.upserts import insert_if_absent


def add(connection: Connection, edition_id: int) -> None:
    connection.execute(insert_if_absent(connection, drafts), {"edition_id": edition_id})


def listed(connection: Connection) -> list[int]:
    return list(connection.scalars(select(drafts.c.edition_id).order_by(drafts.c.edition_id)))


def confirm(connection: Connection, edition_id: int, case_id: str, answer: str | None) -> None:
    """None takes a confirmation back."""
    connection.execute(confirmations.delete().filter_by(edition_id=edition_id, case_id=case_id))
    if answer is not None:
        row = {"edition_id": edition_id, "case_id": case_id, "answer": answer}
        connection.execute(insert_if_absent(connection, confirmations), row)


def confirmed(connection: Connection, edition_id: int) -> dict[str, str]:
    query = select(*confirmations.c["case_id", "answer"]).filter_by(edition_id=edition_id)
    return dict(connection.execute(query).all())
