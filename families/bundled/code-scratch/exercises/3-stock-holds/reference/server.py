"""Stock holds over HTTP."""

import argparse
import csv
import json
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from stock import NoHoldError, ShortageError, Stock

lock = threading.Lock()


def route(stock, method, path, content):
    match method, [unquote(part) for part in path.split("/")[1:]]:
        case "GET", ["stock"]:
            return 200, stock.levels()
        case "PUT", ["holds", order]:
            body = json.loads(content)
            items = body.get("items") if isinstance(body, dict) else None
            return 201 if stock.hold(order, items) else 200, {"order": order, "items": items}
        case "DELETE", ["holds", order]:
            stock.release(order)
            return 204, None
        case "POST", ["holds", order, "shipment"]:
            return 200, {"order": order, "items": stock.ship(order)}
    return 404, {"error": "there is no such path"}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with lock:
                status, body = route(self.server.stock, self.command, self.path, content)
        except ShortageError as error:
            status, body = 409, {"error": str(error), "most": error.most}
        except NoHoldError as error:
            status, body = 404, {"error": str(error)}
        except ValueError as error:
            status, body = 400, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if body is not None:
            self.wfile.write(json.dumps(body).encode())

    do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--stock", type=Path, required=True)
    parser.add_argument("--hold-seconds", type=int, required=True)
    options = parser.parse_args()
    on_hand = Counter()
    with options.stock.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            on_hand[row["sku"]] += int(row["units"])
    server = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
    server.stock = Stock(on_hand, time.monotonic, options.hold_seconds)
    server.serve_forever()
