"""The ticket queue over HTTP."""

import json
import sys
import threading
from datetime import date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from desk import Desk, MoveError

lock = threading.Lock()


def text(body, name):
    if not isinstance(body, dict) or not isinstance(body.get(name), str):
        raise ValueError(f"send an object with the string {name}")
    return body[name]


def moment(body):
    at = datetime.fromisoformat(text(body, "at"))
    if at.tzinfo:
        raise ValueError("write the moment without a time zone")
    return at


def etag(ticket):
    return f'"{ticket["version"]}"'


def patch(desk, ticket, condition, content):
    if condition is None:
        return 428, {"error": "send the ticket's ETag in If-Match"}
    if condition != etag(ticket):
        return 412, {"error": "the ticket has changed"}
    body = json.loads(content)
    if not isinstance(body, dict) or ("status" in body) == ("priority" in body):
        raise ValueError("send an object with either status or priority")
    if "status" in body:
        return 200, desk.set_status(ticket["id"], text(body, "status"), moment(body))
    return 200, desk.set_priority(ticket["id"], text(body, "priority"))


class Handler(BaseHTTPRequestHandler):
    def route(self, desk, content):
        match self.command, self.path.split("/")[1:]:
            case "POST", ["tickets"]:
                body = json.loads(content)
                return 201, desk.create(text(body, "subject"), text(body, "priority"), moment(body))
            case "GET", ["tickets", number] if number.isdecimal():
                return 200, desk.get(int(number))
            case "PATCH", ["tickets", number] if number.isdecimal():
                return patch(desk, desk.get(int(number)), self.headers.get("If-Match"), content)
            case "GET", ["queue"]:
                return 200, desk.queue()
        raise KeyError(self.path)

    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with lock:
                status, body = self.route(self.server.desk, content)
        except KeyError:
            status, body = 404, {"error": "there is no such ticket or path"}
        except (ValueError, MoveError) as error:
            status, body = 409 if isinstance(error, MoveError) else 400, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if "version" in body:
            self.send_header("ETag", etag(body))
        self.end_headers()
        self.wfile.write(json.dumps(body, default=lambda at: at.isoformat(timespec="minutes")).encode())

    do_GET = do_POST = do_PATCH = respond  # noqa: N815


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.desk = Desk([date.fromisoformat(day) for day in sys.argv[2:]])
    server.serve_forever()
