"""Fetching a URL over HTTPS, through a cache."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from render.errors import RenderError
from render.system.files import decode, peek, replace_file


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

    def text(self, url: str, sha256: str = "", vendor: Path | None = None) -> str:
        """With a checksum, the cache is trusted. Without one, the server is asked whether the file has changed."""
        sha256 = sha256.lower().removeprefix("sha256:")
        if (url, sha256) not in self._texts:
            data = self.vendored(url, sha256, vendor) if sha256 else self._revalidated(url)
            self._texts[url, sha256] = decode(data, shown(url))
        return self._texts[url, sha256]

    def vendored(self, url: str, sha256: str, vendor: Path | None) -> bytes:
        """From the project's own copy, if it has one."""
        sha256 = sha256.lower().removeprefix("sha256:")
        kept = peek(vendor / vendored_download(sha256)) if vendor else None
        return kept if kept is not None and _sha256(kept) == sha256 else self._by_checksum(url, sha256)

    def _by_checksum(self, url: str, sha256: str) -> bytes:
        if re.fullmatch("[0-9a-f]{64}", sha256):
            cached = peek(cache_folder() / sha256)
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
        cached = peek(cache_folder() / name)
        if cached is not None and self.offline:
            return cached
        known = None
        if cached is not None:  # The tag is filed under the content, so that the two cannot get out of step.
            known = _Download(cached, (peek(cache_folder() / f"{name}.{_sha256(cached)}") or b"").decode("latin-1"))
        current = self._get(url, known)
        if current != known:
            _remember(name, current.data)
            _remember(f"{name}.{_sha256(current.data)}", current.etag.encode("latin-1"))
        return current.data

    def _get(self, url: str, known: _Download | None = None) -> _Download:
        if self.offline:
            raise RenderError(f"{shown(url)} is not in the cache", "run once without --offline, or name a local copy")
        if re.match(r"\w+://[^/]*@", url):
            fix = "download it yourself, and name the local copy"
            raise RenderError(f"the URL of {shown(url)} holds a password", fix)
        from render.system import http

        try:
            if not url.startswith("https://") and not (url.startswith("http://") and http.is_loopback(url)):
                raise RenderError("it is not an HTTPS URL", "use HTTPS")
            response = http.Client().request("GET", url, headers={"If-None-Match": (known and known.etag) or None})
            if known and response.status_code == 304:
                return known
            if response.status_code != 200:
                raise RenderError(f"the server answers {response.status_code}", "check the URL")
            data = http.body(response, partial(self._progress, shown(url)) if self._progress else None)
        except RenderError as error:
            way_out = "use the cached copy with --offline" if known else "name a local copy"
            raise RenderError(f"cannot download {shown(url)}: {error.cause}", f"{error.fix}; or {way_out}") from None
        return _Download(data, response.headers.get("ETag", ""))


def vendored_download(sha256: str) -> str:
    return re.sub(r"\W", "", sha256.lower().removeprefix("sha256:")) + ".download"


def _sha256(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("RENDER_CACHE_DIR") or user_cache_path("manifest-render"))


def _remember(name: str, data: bytes) -> None:
    with suppress(OSError):  # A cache that cannot be written only costs time.
        cache_folder().mkdir(parents=True, exist_ok=True)
        replace_file(cache_folder() / name, data, mode=0o600)
