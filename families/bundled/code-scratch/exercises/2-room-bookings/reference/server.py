"""Room bookings over HTTP."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bookings import ClashError, Planner

FIELDS = ("day", "start", "end", "team")
planner = Planner(["atrium", "library", "booth"])
lock = threading.Lock()


def route(method, path, content):
    match method, path.split("/")[1:]:
        case "POST", ["rooms", room, "bookings"]:
            body = json.loads(content)
            if not isinstance(body, dict) or not all(isinstance(body.get(name), str) for name in FIELDS):
                raise ValueError("send an object with the strings day, start, end and team")
            return 201, planner.book(room, *(body[name] for name in FIELDS))
        case "GET", ["rooms", room, "days", day]:
            return 200, {"bookings": planner.schedule(room, day), "free": planner.gaps(room, day)}
        case "DELETE", ["bookings", number] if number.isdecimal():
            planner.cancel(int(number))
            return 204, None
    raise KeyError(path)


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with lock:
                status, body = route(self.command, self.path, content)
        except ClashError as clash:
            status, body = 409, {"error": str(clash), "ids": clash.ids}
        except KeyError as unknown:
            status, body = 404, {"error": f"there is no {unknown}"}
        except ValueError as error:
            status, body = 400, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if body is not None:
            self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_DELETE = respond  # noqa: N815


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
