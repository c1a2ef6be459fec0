"""Start with: python server.py PORT"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from shop.errors import InvalidError, NotFoundError, ShopError
from shop.orders import OrderBook

book = OrderBook()


def create_order(data):
    return 201, book.create(data.get("lines"), data.get("discount_percent", 0))


# A handler gets the query (GET) or the JSON body (POST), then the numbers in the path.
ROUTES = [
    ("POST", r"/orders", create_order),
    ("GET", r"/orders", lambda data: (200, {"orders": book.find(data.get("status"))})),
    ("GET", r"/orders/(\d+)", lambda data, order_id: (200, book.get(order_id))),
    ("POST", r"/orders/(\d+)/pay", lambda data, order_id: (200, book.pay(order_id))),
    ("POST", r"/orders/(\d+)/ship", lambda data, order_id: (200, book.ship(order_id))),
    ("POST", r"/orders/(\d+)/cancel", lambda data, order_id: (200, book.cancel(order_id))),
    ("GET", r"/revenue", lambda data: (200, {"revenue_cents": book.revenue_cents()})),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer()

    def do_POST(self):
        self.answer()

    def answer(self):
        try:
            status, result = self.route()
        except ShopError as error:
            status, result = error.status, {"error": error.code, "message": str(error)}
        payload = json.dumps(result).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def route(self):
        url = urlsplit(self.path)
        data = self.read_body() if self.command == "POST" else dict(parse_qsl(url.query))
        for method, pattern, handler in ROUTES:
            if method == self.command and (match := re.fullmatch(pattern, url.path)):
                return handler(data, *map(int, match.groups()))
        raise NotFoundError(f"there is no {self.command} {url.path}")

    def read_body(self):
        try:
            data = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        except ValueError:
            raise InvalidError("the body is not JSON") from None
        if not isinstance(data, dict):
            raise InvalidError("the body must be an object")
        return data

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
