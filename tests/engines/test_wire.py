"""The connection itself, against servers on loopback: reuse, hang-ups, TLS and proxies."""

import select
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from labbench.base.errors import BadInputError
from labbench.engines.wire import Wire, WireError
from tests.support.optional import need

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@contextmanager
def serving(*scripts):
    """Each script is given one connection. The value is the server's address."""

    def serve():
        for script in scripts:
            with suppress(OSError), listener.accept()[0] as connection:
                script(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def answers(*responses, heard=None):
    def script(connection):
        for response in responses:
            request = connection.recv(65_536)
            if heard is not None:
                heard.append(request.decode())
            connection.sendall(response)

    return script


def wire_to(root, sockets=None, *, loopback=True):
    return closing(Wire(root, {}, ([] if sockets is None else sockets).append, reuse=True, loopback=loopback))


def get(wire, path="/v1"):
    with wire.request(path, None, silence_seconds=30) as response:
        return b"".join(response.pieces())


def test_a_connection_is_reused_until_the_server_hangs_up():
    sockets = []
    with serving(answers(OK, OK), answers(OK)) as address, wire_to(f"http://{address}", sockets) as wire:
        assert (get(wire), get(wire), len(sockets)) == (b"ok", b"ok", 1)
        select.select(sockets, [], [], 30)
        assert (get(wire), len(sockets)) == (b"ok", 2)


def test_what_was_left_unread_is_not_taken_for_the_next_response():
    unfinished = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"
    with serving(answers(unfinished, OK.replace(b"ok", b"no")), answers(OK)) as at, wire_to(f"http://{at}") as wire:
        with wire.request("/v1", None):
            pass
        assert get(wire) == b"ok"


@pytest.mark.parametrize(
    "response",
    [OK[:-1], b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n", b"", b"SSH-2.0\r\n"],
)
def test_a_response_that_is_not_whole_is_an_error(response):
    with serving(answers(response)) as address, wire_to(f"http://{address}") as wire, pytest.raises(WireError):
        get(wire)


def test_a_refusal_is_heard_before_the_request_is_all_sent():
    with (
        serving(answers(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")) as address,
        wire_to(f"http://{address}") as wire,
        wire.request("/v1", bytes(50_000_000)) as response,
    ):
        assert response.status == 413


def test_the_environments_proxy_is_used_unless_it_is_waived(monkeypatch):
    by_proxy, direct = [], []
    with serving(answers(OK, heard=by_proxy)) as proxy, serving(*[answers(OK, heard=direct)] * 2) as server:
        monkeypatch.setenv("HTTP_PROXY", f"http://me:p%40ss@{proxy}")
        for loopback, waived in ((False, ""), (True, ""), (False, "127.0.0.1")):
            monkeypatch.setenv("NO_PROXY", waived)
            with wire_to(f"http://{server}", loopback=loopback) as wire:
                assert get(wire, "/a b") == b"ok"
    assert by_proxy[0].startswith(f"GET http://{server}/a%20b HTTP/1.1\r\nHost: {server}\r\n")
    assert "Proxy-Authorization: Basic bWU6cEBzcw==" in by_proxy[0]
    assert [request.split()[1] for request in direct] == ["/a%20b"] * 2
    assert "Proxy" not in "".join(direct)


def test_a_proxy_of_another_kind_is_refused_without_its_password(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://me:hunter2@127.0.0.1:1")
    with pytest.raises(BadInputError, match="http://HOST:PORT") as refusal:
        wire_to("http://127.0.0.1:1", loopback=False)
    assert "hunter2" not in str(refusal.value)


def test_tls_is_verified_and_goes_through_a_tunnel(tmp_path, monkeypatch):
    need(shutil.which("openssl"), "openssl is not installed")
    key, certificate, heard = tmp_path / "key.pem", tmp_path / "certificate.pem", []
    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def secure(connection):
        with context.wrap_socket(connection, server_side=True) as inner:
            answers(OK, OK, heard=heard)(inner)

    def tunnel(connection):
        answers(b"HTTP/1.1 200 Connected\r\n\r\n", heard=heard)(connection)
        secure(connection)

    with serving(secure, secure, tunnel) as address:
        with wire_to(f"https://{address}", loopback=False) as wire, pytest.raises(WireError, match="certificate"):
            get(wire)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        for proxy in ("", f"me:secret@{address}"):
            monkeypatch.setenv("HTTPS_PROXY", proxy)
            with wire_to(f"https://{address}", loopback=False) as wire:
                assert (get(wire), get(wire)) == (b"ok", b"ok")
    assert [(each.split()[0], "Proxy-Authorization" in each) for each in heard[1:4]] == [
        ("GET", False),
        ("CONNECT", True),
        ("GET", False),
    ]
