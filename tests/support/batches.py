"""A run that has earned a gate, and tables of new tickets for it."""

import csv

from tests.support.tickets import label_of, result_on, says_with, ticket, ticket_in, tickets


def is_hard(number):
    return number % 5 == 0 or number >= 9000


def gated(request):
    """It is sure and right on four tickets in five. On the others it is unsure, and often wrong."""
    number = ticket_in(request)
    if is_hard(number):
        return says_with(0.3 + number % 97 / 1000, label_of(number + (number % 10 == 0)))
    return says_with(0.99, label_of(number))


def gated_run(bench, endpoint, cases=120):
    endpoint.script = gated
    result = result_on(bench, endpoint, tickets(bench, cases))
    assert result["advice"] == "review"
    assert result["gate"]
    endpoint.requests.clear()
    return result


def write_csv(path, rows, separator=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def new_tickets(bench, numbers, name="new.csv"):
    return write_csv(bench.folder / name, [["id", "prompt"], *([f"n{n}", ticket(n)["prompt"]] for n in numbers)])


def rows_in(path, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=separator))


def applied(bench, items, *options, run="official-1", out="out.csv", separator=","):
    """Give the command's JSON, and the rows that it wrote."""
    record = bench.json("apply", run, "--items", items, "--out", out, *options)
    return record, rows_in(bench.folder / out, separator)
