"""Batches and drafts for a person to work through."""

import json
import re

from tests.api.files import drafter
from tests.families.readers.test_attachments import pdf
from tests.support.batches import applied, gated_run, new_tickets, write_csv
from tests.support.tickets import result_on, says_with


def ticket_batch(bench, numbers, audit=0):
    """Under `gated_run`, a ticket from 9000 up needs a person."""
    return applied(bench, new_tickets(bench, numbers), "--audit", audit, out=f"out-{numbers[0]}.csv")[0]["batch"]


def gated_batch(bench, endpoint, numbers, audit=0):
    gated_run(bench, endpoint)
    return ticket_batch(bench, numbers, audit)


def invoice(number):
    lines = [{"text": f"Bolt {number}", "amount": number + 0.5}, {"text": f"Nut {number}", "amount": 2}]
    topics = [["goods"], ["goods", "freight"], ["service"]][number % 3]
    return {"total": number + 2.5, "topics": topics, "lines": lines}


def invoice_file(bench, number, pages=1):
    content = pdf(*(f"BT /F 12 Tf 20 150 Td (Invoice {number}, page {page + 1}) Tj ET" for page in range(pages)))
    (bench.folder / "invoices").mkdir(exist_ok=True)
    (bench.folder / "invoices" / f"{number}.pdf").write_bytes(content)
    return f"{number}.pdf"


def invoice_run(bench, endpoint):
    """It has too few cases for a gate, so every item needs a person."""
    endpoint.script = lambda request: says_with(
        0.9, json.dumps(invoice(int(re.search(r"Invoice (\d+)", str(request["messages"]))[1])))
    )
    cases = [{"id": f"i{n}", "attachments": [invoice_file(bench, n)], "expected": invoice(n)} for n in range(6)]
    terms = {"instructions": "Read the invoice.", "labels": {"topics": ["freight", "goods", "service"]}}
    return result_on(bench, endpoint, bench.family("invoices", cases, **terms))["run"]


def invoice_batch(bench, run, numbers, audit=0, pages=1):
    rows = [["id", "attachment"], *([f"i{n}", invoice_file(bench, n, pages)] for n in numbers)]
    table = write_csv(bench.folder / "invoices" / "new.csv", rows)
    return applied(bench, table, "--audit", audit, run=run, out=f"out-{numbers[0]}.csv")[0]["batch"]


def sums_draft(bench, endpoint, count, *options, name="sums"):
    """The models a and b disagree on c2."""
    endpoint.script = drafter
    rows = "".join(f"c{n},Add {n} and 100.\n" for n in range(1, count + 1))
    source = "--family", bench.write(f"{name}.csv", f"id,prompt\n{rows}"), "--fields", "sum"
    return bench.json("draft", "a", "b", "--base-url", endpoint.url, *source, "--out", f"{name}.xlsx", *options)[
        "draft"
    ]
