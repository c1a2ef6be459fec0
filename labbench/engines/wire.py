"""One HTTP connection to a server, on the standard library's client, which costs half as much as httpx2 a request."""

import base64
import http.client
import select
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from urllib.parse import SplitResult, quote, unquote, urlsplit

from labbench import __version__
from labbench.base.errors import BadInputError

_CONNECT_SECONDS = 5
_PIECE_BYTES = 65_536
_FAILURES = (OSError, UnicodeError, http.client.HTTPException)


class WireError(Exception):
    """The server could not be reached, or the connection broke."""


class Response:
    def __init__(self, raw: http.client.HTTPResponse) -> None:
        self._raw = raw
        self.status = raw.status
        self.is_read = False

    def header(self, name: str) -> str:
        return self._raw.getheader(name) or ""

    def pieces(self) -> Iterator[bytes]:
        """The body, as it arrives."""
        try:
            while piece := self._raw.read1(_PIECE_BYTES):
                yield piece
        except _FAILURES as error:
            raise _failure(error) from error
        if self._raw.length:
            raise WireError(f"the connection closed {self._raw.length:,} bytes before the end")
        self.is_read = True


class Wire:
    def __init__(
        self,
        root: str,
        headers: Mapping[str, str],
        on_connect: Callable[[socket.socket], None],
        *,
        reuse: bool,
        loopback: bool,
    ) -> None:
        """Unless the server is on this machine, the environment's proxy is used."""
        url = urlsplit(root)
        proxy = None if loopback else _proxy_for(url)
        self._on_connect = on_connect
        self._reuse = reuse
        self._headers = {"User-Agent": f"labbench/{__version__}", "Accept": "*/*", **headers}
        self._prefix = ""
        self._connection: http.client.HTTPConnection
        host, port = _address(proxy or url)
        if url.scheme == "https":
            import httpx2  # so that one list of authorities holds for endpoints and downloads

            context = httpx2.create_ssl_context(trust_env=not loopback)
            self._connection = http.client.HTTPSConnection(host, port, timeout=_CONNECT_SECONDS, context=context)
            if proxy:
                self._connection.set_tunnel(*_address(url), headers=_credentials(proxy))
        else:
            self._connection = http.client.HTTPConnection(host, port, timeout=_CONNECT_SECONDS)
            if proxy:
                self._prefix = root
                self._headers |= _credentials(proxy)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def request(self, path: str, body: bytes | None, *, silence_seconds: float | None = None) -> Iterator[Response]:
        """A POST, or without a body a GET."""
        target = self._prefix + quote(path, safe="/%:@!$&'()*+,;=")
        try:
            self._connected().settimeout(silence_seconds)
            # A server may refuse a request, and say why, before it has read all of it.
            with suppress(BrokenPipeError, ConnectionResetError):
                self._connection.request("GET" if body is None else "POST", target, body, self._headers)
            raw = self._connection.getresponse()
        except BaseException as error:
            self.close()
            if isinstance(error, _FAILURES):
                raise _failure(error) from error
            raise
        response = Response(raw)
        try:
            yield response
        finally:
            raw.close()
            # What is left unread would pass for the start of the next response.
            if not (self._reuse and response.is_read):
                self.close()

    def _connected(self) -> socket.socket:
        connection = self._connection
        if connection.sock:
            idle = select.poll()
            idle.register(connection.sock, select.POLLIN)
            if idle.poll(0):  # between two requests, that can only be a hang-up
                connection.close()
        if not connection.sock:
            connection.connect()
            self._on_connect(connection.sock)
        connected: socket.socket = connection.sock
        return connected


def _failure(error: BaseException) -> WireError:
    is_cut = isinstance(error, http.client.IncompleteRead)
    return WireError("the connection closed before the end" if is_cut else str(error) or type(error).__name__)


def _address(url: SplitResult) -> tuple[str, int]:
    return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)


def _proxy_for(url: SplitResult) -> SplitResult | None:
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    stated = proxies.get(url.scheme) or proxies.get("all")
    if not stated or proxy_bypass(url.netloc):
        return None
    with suppress(ValueError):
        proxy = urlsplit(stated if "://" in stated else f"http://{stated}")
        if proxy.scheme == "http" and all(_address(proxy)):
            return proxy
    raise BadInputError(
        f"The environment's proxy for {url.netloc} must look like http://HOST:PORT. Correct it, or list {url.hostname} "
        "in NO_PROXY."
    )


def _credentials(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return {"Proxy-Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
