"""Start with: python server.py PORT [DATABASE]. The company's proxy signs users in, and names them in X-User."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from expenses import claims, database
from expenses.errors import ExpenseError, InputError, MissingError


def dispatch(db, user_id, method, path, body):
    words = [int(word) if word.isdecimal() else word for word in path.strip("/").split("/")]
    match method, *words:
        case "POST", "claims":
            return 201, claims.submit(db, user_id, body.get("title"), body.get("cents"), body.get("currency", "EUR"))
        case "GET", "claims", int(claim_id):
            return 200, claims.get(db, user_id, claim_id)
        case "POST", "claims", int(claim_id), "approve":
            return 200, claims.approve(db, user_id, claim_id)
        case "POST", "claims", int(claim_id), "reject":
            return 200, claims.reject(db, user_id, claim_id, body.get("note"))
        case "POST", "claims", int(claim_id), "pay":
            return 200, claims.pay(db, user_id, claim_id)
        case "GET", "inbox":
            return 200, {"claims": claims.inbox(db, user_id)}
        case "GET", "team-total":
            return 200, {"euro_cents": claims.team_total(db, user_id)}
    raise MissingError(f"there is no {method} {path}")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        try:
            status, result = dispatch(self.server.db, self.headers["X-User"], self.command, self.path, self.body())
        except ExpenseError as error:
            status, result = error.http_status, {"error": str(error)}
        payload = json.dumps(result).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def do_GET(self):
        self.answer()

    def do_POST(self):
        self.answer()

    def body(self):
        try:
            return {**json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")}
        except (TypeError, ValueError):
            raise InputError("the body must be a JSON object") from None

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.db = database.connect(*sys.argv[2:])
    server.serve_forever()
