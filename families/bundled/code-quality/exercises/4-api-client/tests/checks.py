import json
import socket
import socketserver
import threading
import unittest
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import labkit

TOKEN = "crm-7f3a9c1e5b"
DROP = "drop"
SHOW_ERRORS = """
import logging, sys
logging.basicConfig(level=logging.DEBUG)
import crm_client
for _ in range(3):
    try:
        crm_client.push_contacts(sys.argv[1], sys.argv[2], [{"email": "p0@shop.example"}], lambda seconds: None)
    except Exception as error:
        print(error, repr(error))
"""
SHOW_TIMEOUTS = """
import socket, sys
send = socket.socket.sendall
socket.socket.sendall = lambda self, *data: print("TIMEOUT", self.gettimeout()) or send(self, *data)
import crm_client
crm_client.push_contacts(sys.argv[1], sys.argv[2], [{"email": "p0@shop.example"}], lambda seconds: None)
"""


def people(count):
    return [{"email": f"p{number}@shop.example", "name": "Café Aurora"} for number in range(count)]


def ids(contacts):
    return [f"id-{contact['email']}" for contact in contacts]


class Handler(BaseHTTPRequestHandler):
    """Follows the server's script of statuses, and then accepts everything."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body))
        step = self.server.script.pop(0) if self.server.script else 201
        if step == DROP:
            return
        status, headers = step if isinstance(step, tuple) else (step, {})
        try:
            answer = {"ids": ids(json.loads(body)["contacts"])}
        except (ValueError, LookupError, TypeError):
            status = 400
        if status != 201:
            answer = {"error": f"Refused for {self.headers.get('Authorization')}"}
        data = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


class Client(unittest.TestCase):
    longMessage = False

    def setUp(self):
        # It ends with the test's process.
        self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.server.daemon_threads = True
        self.server.seen = self.seen = []
        self.server.script, self.waits = [], []
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}/v2"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def push(self, *script, count=1, url=None, token=TOKEN):
        import crm_client

        self.server.script = list(script)
        del self.seen[:], self.waits[:]
        return crm_client.push_contacts(url or self.url, token, people(count), self.waits.append)

    def succeeds(self, *script, count=1):
        found = self.push(*script, count=count)
        self.assertTrue(self.seen, "it sends no request")
        self.assertEqual(found, ids(people(count)), f"it returns {found!r}, not the ids that the server gave")

    def fails(self, name, status, *script, url=None):
        import crm_client

        cause = f"after {status or 'a refused connection'}"
        try:
            self.push(*script, url=url)
        except crm_client.CrmError as error:
            found = "AuthError" if isinstance(error, getattr(crm_client, "AuthError", ())) else "CrmError"
            self.assertEqual(found, name, f"{cause} it raises {found}, not {name}")
            self.assertEqual(error.status, status, f"{cause} the error's status is {error.status!r}, not {status}")
        else:
            self.fail(f"{cause} it raises nothing")

    def sent(self, requests):
        self.assertEqual(len(self.seen), requests, f"it sends {len(self.seen)} requests, and should send {requests}")

    def waited(self, *due):
        self.assertEqual(self.waits, list(due), f"it waits {self.waits}, and should wait {list(due)}")

    def test_sends_contacts(self):
        self.succeeds(count=3)
        request = self.seen[0]
        self.assertEqual((request.method, request.path), ("POST", "/v2/contacts"), "it should POST to /v2/contacts")
        self.assertEqual(request.headers["Authorization"], f"Bearer {TOKEN}", "the Authorization header is wrong")
        self.assertEqual(request.headers.get_content_type(), "application/json", "the Content-Type header is wrong")
        arrived = [contact for each in self.seen for contact in json.loads(each.body)["contacts"]]
        self.assertEqual(arrived, people(3), f"the server receives {arrived}")

    def test_refusals(self):
        for status, name in {401: "AuthError", 403: "AuthError", 400: "CrmError", 404: "CrmError"}.items():
            self.fails(name, status, status)
            self.sent(1)

    def test_retries(self):
        self.succeeds(503, 429, 507)
        self.waited(1, 2, 4)
        self.fails("CrmError", 502, 500, 500, 500, 502)
        self.sent(4)

    def test_retry_after(self):
        self.succeeds((429, {"Retry-After": "7"}), (503, {"Retry-After": "soon"}), (503, {"Retry-After": "0"}))
        self.waited(7, 2, 0)

    def test_lost_connections(self):
        self.succeeds(DROP, DROP)
        self.waited(1, 2)
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            self.fails("CrmError", None, url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        self.assertEqual(self.waits[:3], [1, 2, 4], f"after a refused connection it waits {self.waits}")

    def test_batches(self):
        self.succeeds(201, 503, count=101)
        sizes = [len(json.loads(request.body)["contacts"]) for request in self.seen]
        is_fewest = len(sizes) == 4 and max(sizes) <= 50
        self.assertTrue(is_fewest, f"for 101 contacts and one retry it sends batches of {sizes}")

    def test_no_idle_work(self):
        self.assertEqual(self.push(count=0), [], "for an empty list it should return an empty list")
        self.sent(0)
        self.succeeds(count=51)
        self.waited()
        self.fails("CrmError", 503, 503, 503, 503, 503)
        self.assertEqual(len(self.waits), 3, f"for four attempts it waits {self.waits}")

    def test_timeout(self):
        lines = labkit.run("python3", "-c", SHOW_TIMEOUTS, self.url, TOKEN).stdout.split("\n")
        timeouts = {line.removeprefix("TIMEOUT ") for line in lines if line.startswith("TIMEOUT ")}
        self.assertTrue(timeouts, "it sends no request")
        for seconds in timeouts:
            self.assertTrue(seconds != "None" and float(seconds) <= 60, f"the connection's timeout is {seconds}")

    def test_token_only_in_header(self):
        self.succeeds()
        for request in self.seen:
            del request.headers["Authorization"]
            rest = f"{request.path} {request.headers} {request.body}"
            self.assertNotIn(TOKEN, rest, "the token is also in the address, the body or another header")

    def test_token_never_shown(self):
        self.server.script = [401, 400, 503, 503, 503, 503]
        done = labkit.run("python3", "-c", SHOW_ERRORS, self.url, TOKEN)
        self.assertTrue(self.seen, "it sends no request")
        self.assertNotIn(TOKEN, done.stdout + done.stderr, "the token is in an error's message, a log or the output")

    def test_no_redirects(self):
        for status in (302, 307):
            try:
                self.fails("CrmError", status, (status, {"Location": f"{self.url}/elsewhere"}))
            finally:
                self.assertLess(len(self.seen), 2, f"after the status {status} it sends another request")

    def test_bad_arguments(self):
        self.succeeds()
        for what, arguments in {
            "an empty token": {"token": ""},
            "a file: address": {"url": Path.cwd().as_uri()},
        }.items():
            try:
                self.push(**arguments)
            except ValueError:
                self.sent(0)
            else:
                self.fail(f"{what} raises no ValueError")

    def test_quiet_import(self):
        done = labkit.run("python3", "-c", "import crm_client")
        self.assertFalse(done.returncode or done.stdout or done.stderr, "importing it prints something, or fails")

    def test_error_classes(self):
        from crm_client import AuthError, CrmError

        self.assertTrue(isinstance(CrmError, type) and CrmError is not Exception, "CrmError is no exception of its own")
        is_derived = isinstance(AuthError, type) and AuthError is not CrmError and issubclass(AuthError, CrmError)
        self.assertTrue(is_derived, "AuthError is not a subclass of CrmError")
