"""The connection itself, against servers on loopback: reuse, hang-ups, TLS and proxies."""

import shutil
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.engines.client import Client
from tests.support.bench import wait_for
from tests.support.optional import long, need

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


def client_of(root, *, loopback=True, progress=None):
    return Client(root, None, Settings(home="."), progress or Progress(), own_engine=False, loopback=loopback)


def get(client, path="/v1"):
    return client.json(path, seconds=30).encode()


def test_a_connection_is_reused_until_the_server_hangs_up():
    with serving(answers(OK, OK), answers(OK)) as address, client_of(f"http://{address}") as client:
        assert [get(client) for _ in range(3)] == [b"ok"] * 3


@pytest.mark.parametrize("response", [OK[:-1], b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n"])
def test_a_response_that_is_not_whole_is_a_fault(response):
    with (
        serving(answers(response)) as address,
        client_of(f"http://{address}") as client,
        pytest.raises(FaultError, match="broke off its reply"),
    ):
        get(client)


def test_a_server_that_hangs_up_on_a_large_request_spoils_only_that_case():
    with (
        serving(answers(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")) as address,
        client_of(f"http://{address}") as client,
        pytest.raises(FaultError, match="50,000,012 bytes") as fault,
    ):
        client.json("/v1", {"text": "x" * 50_000_000})
    assert fault.value.case_only


def test_requests_in_flight_together_each_have_their_own_deadline(endpoint):
    has_expired = threading.Event()
    endpoint.script = lambda _: has_expired.wait(60) and "late"
    body = {"model": "m", "messages": [{"role": "user", "content": "Hello."}], "stream": True}
    with client_of(endpoint.url) as client, ThreadPoolExecutor() as threads:
        patient = threads.submit(client.chat, "/chat/completions", body, 8)
        wait_for(lambda: endpoint.requests)
        with pytest.raises(FaultError, match="made no progress"):
            client.json("/chat/completions", body, seconds=0.2)
        has_expired.set()
        assert patient.result().content == "late"


def test_the_environments_proxy_is_used_unless_it_is_waived(monkeypatch):
    by_proxy, direct = [], []
    with serving(answers(OK, heard=by_proxy)) as proxy, serving(*[answers(OK, heard=direct)] * 2) as server:
        monkeypatch.setenv("HTTP_PROXY", f"http://me:p%40ss@{proxy}")
        for loopback, waived in ((False, ""), (True, ""), (False, "127.0.0.1")):
            monkeypatch.setenv("NO_PROXY", waived)
            with client_of(f"http://{server}", loopback=loopback) as client:
                assert get(client, "/a b") == b"ok"
    assert by_proxy[0].startswith(f"GET http://{server}/a%20b HTTP/1.1\r\nHost: {server}\r\n")
    assert "Proxy-Authorization: Basic bWU6cEBzcw==" in by_proxy[0]
    assert [request.split()[1] for request in direct] == ["/a%20b"] * 2
    assert "Proxy" not in "".join(direct)


def test_a_proxy_of_another_kind_is_refused_without_its_password(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://me:hunter2@127.0.0.1:1")
    with pytest.raises(BadInputError, match="http://HOST:PORT") as refusal:
        client_of("http://127.0.0.1:1", loopback=False)
    assert "hunter2" not in str(refusal.value)


@long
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

    with (
        serving(*[secure] * 9) as address,
        client_of(f"https://{address}", loopback=False) as client,
        pytest.raises(FaultError, match="certificate"),
    ):
        get(client)
    with serving(secure, tunnel) as address:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        for proxy in ("", f"http://me:secret@{address}"):
            monkeypatch.setenv("HTTPS_PROXY", proxy)
            with client_of(f"https://{address}", loopback=False) as client:
                assert (get(client), get(client)) == (b"ok", b"ok")
    assert [(each.split()[0], "Proxy-Authorization" in each) for each in heard[1:4]] == [
        ("GET", False),
        ("CONNECT", True),
        ("GET", False),
    ]
