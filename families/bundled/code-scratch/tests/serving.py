"""Starts the delivered server and talks to it. Every exercise of this family holds the same copy."""

import errno
import json
import socket
import unittest
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from urllib.parse import urlsplit


class Reply:
    def __init__(self, request, connection, response):
        response.begin()
        self.request = request
        self.status = response.status
        self.headers = response.headers
        if self.status == 204:
            # http.client would pass over a body here. Hanging up makes a server that keeps connections finish too.
            with suppress(OSError):
                connection.shutdown(socket.SHUT_WR)
            if stray := response.fp.read():
                raise AssertionError(f"{request} answers 204 with the body {stray[:200]!r}")
        self.content = response.read()

    def json(self):
        kind = self.headers.get("Content-Type")
        if self.headers.get_content_type() != "application/json":
            raise AssertionError(f"{self.request} answers with the Content-Type {kind}, not application/json")
        try:
            return json.loads(self.content)
        except ValueError:
            raise AssertionError(f"{self.request} answers {self.content[:200]!r}, which is not JSON") from None


class ServerTest(unittest.TestCase):
    """The tests of a class share one server, unless they set `self.url` to another."""

    url = None

    def start(self):
        """A context manager that gives the server's address."""
        raise NotImplementedError

    def setUp(self):
        # Not in setUpClass, so that a server that cannot start fails each test with the reason.
        if self.url is None:
            type(self).url = self.enterClassContext(self.start())

    def call(self, status, method, path, body=None, headers=None):
        """The reply, which must have this status. A body of bytes is sent as it is, and any other as JSON."""
        content = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        request = f"{method} {path} {content.decode()}".strip()
        address = urlsplit(self.url)
        fields = {"Host": address.netloc, "Content-Length": len(content), **(headers or {})}
        if content:
            fields["Content-Type"] = "application/json"
        lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
        try:
            with socket.create_connection((address.hostname, address.port)) as connection:
                # In one piece: a server may refuse a request and hang up without waiting for its body.
                connection.sendall("\r\n".join(lines).encode() + content)
                with HTTPResponse(connection, method=method) as response:
                    reply = Reply(request, connection, response)
        except (OSError, HTTPException) as error:
            raise AssertionError(f"{request} gets no complete answer: {error!r}") from None
        if reply.status != status:
            self.fail(f"{request} answers {reply.status}, not {status}: {reply.content[:200]!r}")
        return reply

    def refused(self, status, method, path, body=None, headers=None):
        """The JSON object of a reply, which must have this status and an error text."""
        reply = self.call(status, method, path, body, headers)
        answer = reply.json()
        if not (isinstance(answer, dict) and isinstance(answer.get("error"), str)):
            self.fail(f'{reply.request} answers {answer!r}, which has no text under "error"')
        return answer

    def rejection(self, function, *arguments):
        """The error with which a JavaScript function rejects."""
        try:
            value = function(*arguments)
        except Exception as error:
            return error
        raise AssertionError(f"the call with {arguments!r} gives {value!r}, and should reject")

    def assert_rejects(self, status, function, *arguments):
        error = self.rejection(function, *arguments)
        found = getattr(error, "status", None)
        if found != status:
            self.fail(f"the call with {arguments!r} rejects with the status {found!r}, not {status}: {error}")
        return error

    def assert_loopback_only(self):
        # A server on every address holds its port on this one too.
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.2", urlsplit(self.url).port))
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    raise AssertionError("the server listens on every address, not on 127.0.0.1 only") from None
