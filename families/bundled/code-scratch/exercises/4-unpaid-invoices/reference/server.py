"""The ledger over HTTP."""

import hmac
import json
import os
import re
import sys
import threading
from datetime import date
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ledger import DuplicateError, Ledger, OverpaymentError

PAGE = 5
lock = threading.Lock()


def fields(content, *names):
    body = json.loads(content)
    if not isinstance(body, dict) or not all(isinstance(body.get(name), str) for name in names):
        raise ValueError(f"send an object with the strings {', '.join(names)}")
    return [body[name] for name in names]


def money(text):
    if not re.fullmatch(r"[0-9]+\.[0-9]{2}", text):
        raise ValueError("write money like 120.50")
    return Decimal(text)


def spell(value):
    return f"{value:.2f}" if isinstance(value, Decimal) else value.isoformat()


def route(ledger, method, url, content):
    query = dict(parse_qsl(url.query))
    match method, url.path:
        case "POST", "/invoices":
            number, customer, amount, due = fields(content, "number", "customer", "amount", "due")
            ledger.add(number, customer, money(amount), date.fromisoformat(due))
            return 201, {"number": number}
        case "POST", "/payments":
            customer, amount = fields(content, "customer", "amount")
            return 200, {"allocations": ledger.pay(customer, money(amount))}
        case "GET", "/invoices":
            rest = [each for each in ledger.open_invoices() if each["number"] > query.get("after", "")]
            return 200, {"invoices": rest[:PAGE], "next": rest[PAGE - 1]["number"] if len(rest) > PAGE else None}
        case "GET", "/ageing":
            return 200, ledger.ageing(date.fromisoformat(query.get("today", "")))
    return 404, {"error": "there is no such path"}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = 401, {"error": "the token is missing or wrong"}
        if hmac.compare_digest(self.headers.get("Authorization", "").encode(), self.server.authorization):
            try:
                with lock:
                    status, body = route(self.server.ledger, self.command, urlsplit(self.path), content)
            except (ValueError, DuplicateError, OverpaymentError) as error:
                status = {DuplicateError: 409, OverpaymentError: 422}.get(type(error), 400)
                body = {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body, default=spell).encode())

    do_GET = do_POST = respond  # noqa: N815


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.ledger = Ledger(sys.argv[2])
    server.authorization = f"Bearer {os.environ['LEDGER_TOKEN']}".encode()
    server.serve_forever()
