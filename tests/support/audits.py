"""A person who answers a batch's rows."""

import re

from db import editions
from tests.support.batches import applied, new_tickets, write_csv
from tests.support.tickets import label_of, result_on, routes, tickets


def number_in(row):
    return int(re.search(r"Ticket (\d+)", row["prompt"])[1])


def answered(rows, answer=label_of):
    """Every row that needs a person has their answer."""
    return [
        row if row["status"] == "automatic" else row | {"answer": answer(number_in(row)), "confirmed": "yes"}
        for row in rows
    ]


def saved(bench, rows, name="back.csv", separator=","):
    return write_csv(bench.folder / name, [list(rows[0]), *(row.values() for row in rows)], separator)


def delegated_run(bench, endpoint, **terms):
    endpoint.script = routes()
    assert result_on(bench, endpoint, tickets(bench, 90, **terms))["advice"] == "delegate"


def batch_of(bench, numbers, audit, run="official-1"):
    name = f"from-{numbers[0]}"
    return applied(bench, new_tickets(bench, numbers, f"{name}.csv"), "--audit", audit, run=run, out=f"{name}-out.csv")


def break_promise(bench, *options, run="official-1"):
    _, rows = batch_of(bench, range(1000, 1012), 12, run)
    file = saved(bench, answered(rows, lambda number: label_of(number + 1)))
    return bench.json("audit", file, *options, status=3)


def frozen_family(bench, edition):
    with bench.lab().db.read() as connection:
        return editions.content(connection, editions.named(connection, edition)).families[0]
