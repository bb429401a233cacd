"""Fetching a URL over HTTPS, once."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from render.errors import RenderError
from render.limits import MAX_BYTES
from render.system.files import decode

TIMEOUT = 30.0
"""Seconds of silence that end a download. Ten times that ends a slow one."""

_LOOPBACK_HTTP = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?/")


def is_url(location: str) -> bool:
    return "://" in location


def shown(url: str) -> str:
    """A URL without the parts that may hold credentials."""
    return re.sub(r"(?<=://)[^/]*@", "", url).partition("?")[0]


class Downloader(NamedTuple):
    offline: bool = False
    progress: Callable[[str, int, int | None], None] | None = None
    """Told the URL, the bytes so far, and the size if it is known."""

    def text(self, url: str, sha256: str = "") -> str:
        import hashlib
        import tempfile

        from platformdirs import user_cache_path

        def is_intact(data: bytes) -> bool:
            return not sha256 or hashlib.sha256(data).hexdigest() == sha256

        sha256 = sha256.lower().removeprefix("sha256:")
        folder = Path(os.environ.get("RENDER_CACHE_DIR") or user_cache_path("manifest-render"))
        cached = folder / (
            sha256 if re.fullmatch("[0-9a-f]{64}", sha256) else hashlib.sha256(url.encode()).hexdigest() + ".url"
        )
        with suppress(OSError):
            if is_intact(data := cached.read_bytes()):
                return decode(data, shown(url))
        if self.offline:
            raise RenderError(f"{shown(url)} is not in the cache", "run once without --offline, or name a local copy")
        data = self._get(url)
        if not is_intact(data):
            cause = f"{shown(url)} has the sha256 {hashlib.sha256(data).hexdigest()}, not {sha256}"
            raise RenderError(cause, "find out why it changed before you update the checksum")
        with suppress(OSError):  # A cache that cannot be written only costs time.
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                file.write(data)
            Path(file.name).replace(cached)
        return decode(data, shown(url))

    def _get(self, url: str) -> bytes:
        from http.client import HTTPException
        from urllib.request import HTTPRedirectHandler, build_opener

        class SecureRedirects(HTTPRedirectHandler):
            def redirect_request(self, *arguments: Any) -> Any:
                _require_https(arguments[-1], allow_loopback=not url.startswith("https"))
                return super().redirect_request(*arguments)

        _require_https(url, allow_loopback=True)
        if re.match(r"\w+://[^/]*@", url):
            raise RenderError(
                f"the URL of {shown(url)} holds a password", "download it yourself, and name the local copy"
            )
        data, deadline = bytearray(), time.monotonic() + 10 * TIMEOUT
        try:
            with build_opener(SecureRedirects).open(url, timeout=TIMEOUT) as response:
                size = response.length
                while max(size or 0, len(data)) <= MAX_BYTES and (chunk := response.read1(1 << 16)):
                    data += chunk
                    if time.monotonic() > deadline:
                        raise TimeoutError("it is too slow")
                    if self.progress:
                        self.progress(shown(url), len(data), size)
            if max(size or 0, len(data)) > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
            if size and len(data) < size:
                raise ValueError("the connection closed early")
        except (OSError, ValueError, HTTPException) as error:
            reason = str(error).replace(url.partition("?")[2] or url, "...")
            raise RenderError(
                f"cannot download {shown(url)}: {reason}", "check the URL and the network, or name a local copy"
            ) from None
        return bytes(data)


def _require_https(url: str, allow_loopback: bool) -> None:
    if not url.startswith("https://") and not (allow_loopback and _LOOPBACK_HTTP.match(url)):
        raise RenderError(f"{shown(url)} is not an HTTPS URL", "use HTTPS, or name a local copy")
