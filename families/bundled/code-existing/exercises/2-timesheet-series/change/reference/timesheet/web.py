"""The WSGI application. Start with: python -m timesheet.web PORT"""

import json
import re
import sys
from dataclasses import asdict, is_dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl
from wsgiref.simple_server import WSGIRequestHandler, make_server

from timesheet.model import RuleError
from timesheet.sheets import Timesheets

STATUS_BY_CODE = {"bad_input": 422, "not_found": 404, "closed_day": 409, "day_full": 409, "week_submitted": 409}

sheets = Timesheets()
routes = []


def route(method, pattern, status=200):
    def register(view):
        routes.append((method, re.compile(pattern), status, view))
        return view

    return register


@route("POST", r"/workers/([^/]+)/entries", status=201)
def add_entry(query, body, worker):
    return sheets.add(worker, body.get("project"), body.get("day"), body.get("minutes"))


@route("DELETE", r"/entries/(\d+)")
def remove_entry(query, body, entry_id):
    sheets.remove(int(entry_id))
    return {"removed": 1}


@route("GET", r"/workers/([^/]+)/week")
def show_week(query, body, worker):
    return sheets.week(worker, query.get("day"))


@route("POST", r"/workers/([^/]+)/submit")
def submit_week(query, body, worker):
    return sheets.submit(worker, body.get("day"))


@route("POST", r"/workers/([^/]+)/series", status=201)
def add_series(query, body, worker):
    fields = [body.get(name) for name in ("project", "first_day", "last_day", "weekdays", "minutes")]
    return sheets.add_series(worker, *fields, body.get("every_weeks", 1))


@route("PATCH", r"/series/(\d+)")
def resize_series(query, body, series_id):
    return {"resized": sheets.resize_series(int(series_id), body.get("from_day"), body.get("minutes"))}


@route("DELETE", r"/series/(\d+)")
def end_series(query, body, series_id):
    return {"removed": sheets.end_series(int(series_id), query.get("from_day"))}


def dispatch(environ):
    try:
        body = json.loads(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)) or "{}")
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise RuleError("bad_input", "the body must be a JSON object")
    for method, pattern, status, view in routes:
        if method == environ["REQUEST_METHOD"] and (match := pattern.fullmatch(environ["PATH_INFO"])):
            return status, view(dict(parse_qsl(environ["QUERY_STRING"])), body, *match.groups())
    raise RuleError("not_found", "there is no such route")


def application(environ, start_response):
    try:
        status, result = dispatch(environ)
    except RuleError as error:
        status, result = STATUS_BY_CODE[error.code], {"code": error.code, "detail": str(error)}
    payload = json.dumps(result, default=lambda value: asdict(value) if is_dataclass(value) else value.isoformat())
    start_response(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", "application/json")])
    return [payload.encode()]


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    make_server("127.0.0.1", int(sys.argv[1]), application, handler_class=QuietHandler).serve_forever()
