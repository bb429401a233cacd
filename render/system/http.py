"""The one way to a server, for downloads and registries alike. Only a run that needs the network imports this."""

import os
import re
import ssl
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError, NameResolutionError, NewConnectionError
from urllib3.util import Retry

from render.errors import RenderError
from render.limits import MAX_BYTES
from render.version import __version__

TIMEOUT = 30.0
"""Seconds of silence that end a request. Ten times that ends a slow one."""
_LONGEST_WAIT = 60.0

Response = requests.Response


class NoSuchServer(RenderError):
    """The name is unknown, or nothing listens there."""


class SpeaksNoTls(NoSuchServer):
    pass


def is_loopback(url: str) -> bool:
    return re.match(r"(?i)\w+://(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?(/|$)", url) is not None


class _Retry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        wait = super().get_retry_after(response)
        if wait and wait > _LONGEST_WAIT:
            raise RenderError(f"the server's rate limit asks for a wait of {wait:.0f} s", "try later, or log in")
        return wait


RETRY = _Retry(
    total=4,
    connect=2,
    read=0,
    other=0,
    backoff_factor=0.3,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)


class _Session(requests.Session):
    def send(self, request: requests.PreparedRequest, **options: Any) -> Response:
        """Every request passes here, those after redirects too."""
        url = str(request.url)
        if not url.startswith("https:") and not is_loopback(url):
            raise RenderError(f"{urlsplit(url).hostname} would be asked over plain HTTP", "use HTTPS")
        return super().send(request, **options)

    def rebuild_auth(self, request: requests.PreparedRequest, response: Response) -> None:
        """After a redirect. A login stays with its own server, and none is taken from .netrc."""
        old, new = urlsplit(response.url), urlsplit(str(request.url))
        if old.scheme == "https" and new.scheme != "https":
            raise RenderError(f"{old.hostname} redirects to what is not an HTTPS URL", "have it use HTTPS")
        if old[:2] != new[:2]:
            request.headers.pop("Authorization", None)


class Client:
    """Threads may share one. Its errors never quote a URL, which may hold a token."""

    def __init__(self, connections: int = 1) -> None:
        self._session = _Session()
        self._session.headers["User-Agent"] = f"manifest-render/{__version__}"
        self._session.auth = lambda request: request  # Or requests would look in .netrc.
        self._session.verify = ssl.get_default_verify_paths().cafile or True
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=RETRY, pool_maxsize=connections))

    def request(self, method: str, url: str, **options: Any) -> Response:
        try:
            host = urlsplit(url).netloc.rpartition("@")[2]
            if is_loopback(url):
                options["proxies"] = {"no_proxy": urlsplit(url).hostname}
        except ValueError:
            raise RenderError("a URL is malformed", "check it") from None
        try:
            options["verify"] = os.environ.get("SSL_CERT_FILE") or None  # It wins over requests' own variables.
            return self._session.request(method, url, timeout=TIMEOUT, stream=method != "HEAD", **options)
        except (requests.RequestException, ValueError) as error:
            raise _explained(error, host) from None


def _explained(error: Exception, host: str) -> RenderError:
    fix = "check the name, the network and HTTPS_PROXY"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        cause = f"the certificate of {host} is not trusted (CERTIFICATE_VERIFY_FAILED)"
        return RenderError(cause, "name its CA in SSL_CERT_FILE")
    if isinstance(error, requests.exceptions.SSLError):
        return SpeaksNoTls(f"{host} does not speak HTTPS", "plain HTTP is only for loopback")
    if isinstance(
        getattr(error.args[0] if error.args else None, "reason", None), NameResolutionError | NewConnectionError
    ):
        return NoSuchServer(f"cannot reach {host}", fix)
    return RenderError(f"{host} timed out" if "timed out" in str(error) else f"cannot reach {host}", fix)


def body(response: Response, progress: Callable[[int, int | None], None] | None = None) -> bytes:
    """`progress` is told the bytes so far, and the size if it is known."""
    data, size, deadline = bytearray(), response.raw.length_remaining, time.monotonic() + 10 * TIMEOUT
    try:
        with response:
            while max(size or 0, len(data)) <= MAX_BYTES:
                if not (chunk := response.raw.read1(1 << 16, decode_content=True)):
                    return bytes(data)
                data += chunk
                if time.monotonic() > deadline:
                    raise RenderError("the server is too slow", "try again")
                if progress:
                    progress(response.raw.tell(), size)
    except HTTPError:
        raise RenderError("the connection closed early, or fell silent", "try again") from None
    raise RenderError(f"the answer is larger than the limit of {MAX_BYTES >> 20} MiB", "check the URL")
