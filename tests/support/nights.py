"""Dated repeats of an edition of tickets."""

import datetime

from db import editions
from tests.support.tickets import routes, ticket_in


def loses_first(count):
    return routes(lambda request: ticket_in(request) >= count)


def night(bench, endpoint, day, script, *, base="tickets-1", model="m", status=0):
    """Run the model on the dated edition of that day of January 2030."""
    with bench.lab().db.write() as connection:
        dated = editions.add_dated(connection, editions.named(connection, base), datetime.date(2030, 1, day))
    endpoint.script = script
    bench.run("run", model, "--base-url", endpoint.url, "--edition", dated.name, status=status)
