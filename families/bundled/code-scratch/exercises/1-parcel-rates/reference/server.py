"""Parcel prices over HTTP."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import rates


def quote(query):
    length, width, height = map(int, query["size"].split("x"))
    parcel = (int(query["grams"]), length, width, height)
    return {"billable_grams": rates.billable_grams(*parcel), "offers": rates.offers(query["zone"], *parcel)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != "/offers":
            self.answer(404, {"error": "there is no such path"})
            return
        try:
            self.answer(200, quote(dict(parse_qsl(url.query))))
        except KeyError as missing:
            self.answer(400, {"error": f"the parameter {missing} is missing"})
        except ValueError as error:
            self.answer(400, {"error": str(error)})

    def answer(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
