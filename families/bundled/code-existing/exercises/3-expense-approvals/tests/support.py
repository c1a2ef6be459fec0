"""What the stages of this exercise share."""

import http.client
import json
import unittest

import labkit

SERVER = ("python3", "server.py", "{port}")


def trimmed(actual, expected):
    """`actual` without the keys that `expected` does not mention, since a later change may add some."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: trimmed(actual[key], value) for key, value in expected.items() if key in actual}
    if isinstance(actual, list | tuple) and isinstance(expected, list) and len(actual) == len(expected):
        return [trimmed(item, due) for item, due in zip(actual, expected, strict=True)]
    return actual


class Case(unittest.TestCase):
    def expect(self, what, actual, expected):
        if (found := trimmed(actual, expected)) != expected:
            self.fail(f"{what}: expected {expected!r}, got {found!r}")

    def refused(self, what, error, function, *arguments, **keywords):
        try:
            function(*arguments, **keywords)
        except Exception as raised:
            if isinstance(raised, error):
                return raised
            self.fail(f"{what}: expected {error.__name__}, got {type(raised).__name__}: {raised}")
        raise AssertionError(f"{what}: expected {error.__name__}, but the call succeeded")


class ServerCase(Case):
    """One server for the class. Each test works on records of its own."""

    @classmethod
    def setUpClass(cls):
        cls.url = cls.enterClassContext(labkit.serve(*SERVER))

    def send(self, method, path, payload, headers, status):
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"))
        self.addCleanup(connection.close)
        request = f"{method} {path} {payload or ''}".strip()
        try:
            connection.request(method, path, payload and payload.encode(), headers)
            response = connection.getresponse()
            text = response.read().decode()
        except ConnectionError:
            self.fail(f"{request}: the server closed the connection without an answer")
        if response.status != status:
            self.fail(f"{request}: expected status {status}, got {response.status} {text[:200]}")
        return text

    def call(self, method, path, body=None, status=200, headers=None):
        payload = None if body is None else json.dumps(body)
        text = self.send(method, path, payload, {"Content-Type": "application/json", **(headers or {})}, status)
        return json.loads(text) if text else None

    def as_user(self, user_id, method, path, body=None, status=200):
        return self.call(method, path, body, status, {"X-User": user_id})


SMALL, MEDIUM, LARGE = 4_000, 80_000, 900_000


def approvals(*pairs):
    return [{"step": step, "user_id": user_id} for step, user_id in pairs]


def log(*pairs):
    return [{"action": action, "user_id": user_id} for action, user_id in pairs]
