"""Fetching a URL over HTTPS, through a cache."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from render.errors import RenderError
from render.limits import MAX_BYTES
from render.patterns import lazy
from render.system.files import decode, peek, replace_file

TIMEOUT = 30.0
"""Seconds of silence that end a download. Ten times that ends a slow one."""

_LOOPBACK_HTTP = lazy(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?/")


def is_url(location: str) -> bool:
    return "://" in location


def shown(url: str) -> str:
    """A URL without the parts that may hold credentials."""
    return re.sub(r"(?<=://)[^/]*@", "", url).partition("?")[0]


class _Download(Struct, frozen=True):
    data: bytes
    etag: str = ""


class Downloader:
    """For one run, in which each URL is asked for at most once."""

    def __init__(self, offline: bool = False, progress: Callable[[str, int, int | None], None] | None = None) -> None:
        """`progress` is told the URL, the bytes so far, and the size if it is known."""
        self.offline = offline
        self._progress = progress
        self._texts: dict[tuple[str, str], str] = {}

    def text(self, url: str, sha256: str = "") -> str:
        """With a checksum, the cache is trusted. Without one, the server is asked whether the file has changed."""
        sha256 = sha256.lower().removeprefix("sha256:")
        if (url, sha256) not in self._texts:
            data = self._by_checksum(url, sha256) if sha256 else self._revalidated(url)
            self._texts[url, sha256] = decode(data, shown(url))
        return self._texts[url, sha256]

    def _by_checksum(self, url: str, sha256: str) -> bytes:
        if re.fullmatch("[0-9a-f]{64}", sha256):
            cached = peek(_cache() / sha256)
            if cached is not None and _sha256(cached) == sha256:
                return cached
        data = self._get(url).data
        if _sha256(data) != sha256:
            cause = f"{shown(url)} has the sha256 {_sha256(data)}, not {sha256}"
            raise RenderError(cause, "find out why it changed before you update the checksum")
        _remember(sha256, data)
        return data

    def _revalidated(self, url: str) -> bytes:
        name = _sha256(url.encode(errors="replace")) + ".url"
        cached = peek(_cache() / name)
        if cached is not None and self.offline:
            return cached
        known = None
        if cached is not None:  # The tag is filed under the content, so that the two cannot get out of step.
            known = _Download(cached, (peek(_cache() / f"{name}.{_sha256(cached)}") or b"").decode("latin-1"))
        current = self._get(url, known)
        if current != known:
            _remember(name, current.data)
            _remember(f"{name}.{_sha256(current.data)}", current.etag.encode("latin-1"))
        return current.data

    def _get(self, url: str, known: _Download | None = None) -> _Download:
        from http import HTTPStatus
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import HTTPRedirectHandler, Request, build_opener

        class SecureRedirects(HTTPRedirectHandler):
            def redirect_request(self, *arguments: Any) -> Any:
                _require_https(arguments[-1], allow_loopback=not url.startswith("https"))
                return super().redirect_request(*arguments)

        if self.offline:
            raise RenderError(f"{shown(url)} is not in the cache", "run once without --offline, or name a local copy")
        _require_https(url, allow_loopback=True)
        if re.match(r"\w+://[^/]*@", url):
            fix = "download it yourself, and name the local copy"
            raise RenderError(f"the URL of {shown(url)} holds a password", fix)
        headers = {"If-None-Match": known.etag} if known and known.etag else {}
        try:
            with build_opener(SecureRedirects).open(Request(url, headers=headers), timeout=TIMEOUT) as response:
                return _Download(self._read(response, url), response.headers.get("ETag", ""))
        except (OSError, ValueError, HTTPException) as error:
            if known and isinstance(error, HTTPError) and error.code == HTTPStatus.NOT_MODIFIED:
                return known
            reason = str(error).replace(url.partition("?")[2] or url, "...")
            way_out = "use the cached copy with --offline" if known else "name a local copy"
            fix = f"check the URL and the network, or {way_out}"
            raise RenderError(f"cannot download {shown(url)}: {reason}", fix) from None

    def _read(self, response: Any, url: str) -> bytes:
        data, size, deadline = bytearray(), response.length, time.monotonic() + 10 * TIMEOUT
        while max(size or 0, len(data)) <= MAX_BYTES and (chunk := response.read1(1 << 16)):
            data += chunk
            if time.monotonic() > deadline:
                raise TimeoutError("it is too slow")
            if self._progress:
                self._progress(shown(url), len(data), size)
        if max(size or 0, len(data)) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        if size and len(data) < size:
            raise ValueError("the connection closed early")
        return bytes(data)


def _sha256(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def _cache() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("RENDER_CACHE_DIR") or user_cache_path("manifest-render"))


def _remember(name: str, data: bytes) -> None:
    with suppress(OSError):  # A cache that cannot be written only costs time.
        _cache().mkdir(parents=True, exist_ok=True)
        replace_file(_cache() / name, data, mode=0o600)


def _require_https(url: str, allow_loopback: bool) -> None:
    if not url.startswith("https://") and not (allow_loopback and _LOOPBACK_HTTP.match(url)):
        raise RenderError(f"{shown(url)} is not an HTTPS URL", "use HTTPS, or name a local copy")
