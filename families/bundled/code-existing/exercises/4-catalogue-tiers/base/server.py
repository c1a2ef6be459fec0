"""Start with: python server.py PORT"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from catalogue.products import Catalogue
from catalogue.quotes import quote
from catalogue.spreadsheet import export_csv, import_csv
from catalogue.values import InputError, UnknownSkuError

catalogue = Catalogue()


def product_json(product):
    return {"sku": product.sku, "name": product.name, "price": str(product.price)}


def put_product(request, sku):
    body = request.json()
    return product_json(catalogue.put(sku, body.get("name"), body.get("price")))


def post_reprice(request):
    catalogue.reprice(request.json().get("percent"))
    return {"repriced": len(catalogue.products())}


def post_quote(request):
    body = request.json()
    return quote(catalogue, body.get("items"), body.get("group", "retail"))


# A view returns a dict, which is sent as JSON, or a text, which is sent as CSV.
VIEWS = {
    r"GET /products": lambda request: {"products": [product_json(each) for each in catalogue.products()]},
    r"GET /products/([^/]+)": lambda request, sku: product_json(catalogue.get(sku)),
    r"PUT /products/([^/]+)": put_product,
    r"POST /reprice": post_reprice,
    r"POST /quote": post_quote,
    r"GET /catalogue\.csv": lambda request: export_csv(catalogue),
    r"PUT /catalogue\.csv": lambda request: {"imported": import_csv(catalogue, request.text)},
}


class Request(BaseHTTPRequestHandler):
    def json(self):
        try:
            return {**json.loads(self.text)}
        except (TypeError, ValueError):
            raise InputError("body", "the body must be a JSON object") from None

    def outcome(self):
        try:
            for pattern, view in VIEWS.items():
                if match := re.fullmatch(pattern, f"{self.command} {self.path}"):
                    return 200, view(self, *match.groups())
        except InputError as error:
            return 400, {"message": str(error), "field": error.field}
        except UnknownSkuError as error:
            return 404, {"message": str(error)}
        return 404, {"message": "there is no such route"}

    def do_GET(self):
        self.text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        status, result = self.outcome()
        is_csv = isinstance(result, str)
        payload = (result if is_csv else json.dumps(result, default=str)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/csv; charset=utf-8" if is_csv else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def do_PUT(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Request).serve_forever()
