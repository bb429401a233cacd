"""Remote charts. Each is fetched once by the user's own helm, with its logins, and is then known by its digest."""

import json
import re
import tempfile
import threading
from collections import defaultdict
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from render.errors import RenderError
from render.fields import maps, string
from render.image.lock import FILE_NAME, ChartKey, LockedChart, LockFile
from render.options.keys import SourceSettings
from render.project.chart_text import description_of
from render.system import files, programs
from render.system.download import cache_folder, shown

_ON_LOOPBACK = r"oci://(?:localhost|127\.[0-9.]+|\[::1\])(?::[0-9]+)?/"


class Remote(NamedTuple):
    name: str
    repo: str
    version: str
    """As it is asked for: exact, a range, or empty for the newest."""
    plain_http: bool = False

    @classmethod
    def of(cls, source: SourceSettings) -> "Remote":
        return cls(source.helm, source.repo, source.version, source.plain_http)

    @property
    def location(self) -> str:
        return f"{self.repo.rstrip('/')}/{self.name}" if self.repo else self.name

    @property
    def key(self) -> ChartKey:
        return shown(self.location), " ".join(self.version.split())


class Stored(NamedTuple):
    path: Path
    locked: LockedChart


class ChartStore:
    """For one run. Threads may share it."""

    def __init__(self, offline: bool) -> None:
        self._offline = offline
        self._pulled: dict[Remote, Stored | RenderError] = {}
        self._verified: dict[tuple[LockedChart, Path | None], Path | None] = {}
        self._busy: dict[Remote, threading.Lock] = defaultdict(threading.Lock)
        self.is_locking = False
        """Then a chart that the lock lacks is no error."""
        self.to_update: set[ChartKey] = set()

    def get(self, remote: Remote, lock: LockFile | None, vendor: Path | None) -> Stored:
        locked = lock.charts.get(remote.key) if lock and remote.key not in self.to_update else None
        if locked is None:
            if lock and not lock.is_format_1 and not self.is_locking:
                raise RenderError(f"{FILE_NAME} lacks the chart {' '.join(remote.key).strip()}", "run `render lock`")
            return self._pull(remote)
        if path := self._at_hand(locked, remote, vendor):
            return Stored(path, locked)
        stored = self._pull(remote if _is_pinned_by_name(remote) else remote._replace(version=locked.version))
        if stored.locked != locked:
            cause = f"the chart {remote.key[0]} {locked.version} has changed since it was locked"
            raise RenderError(cause, f"find out why; to accept it, run `render lock --update {remote.key[0]}`")
        return stored

    def _at_hand(self, locked: LockedChart, remote: Remote, vendor: Path | None) -> Path | None:
        if (locked, vendor) not in self._verified:
            vendored = vendor / vendored_name(remote.key, locked) if vendor else None
            if vendored and vendored.exists() and not self.is_locking and _digest(vendored) != locked.digest:
                raise RenderError(
                    f"{vendored} is not the chart that {FILE_NAME} names", "run `render lock` to restore it"
                )
            places = (each for each in (vendored, _cached(locked.digest)) if each and each.exists())
            self._verified[locked, vendor] = next((each for each in places if _digest(each) == locked.digest), None)
        return self._verified[locked, vendor]

    def _pull(self, remote: Remote) -> Stored:
        if self._offline:
            fix = "run without --offline; or set `vendor`, run `render lock`, and commit that folder"
            raise RenderError(f"helm would download {remote.key[0]}", fix)
        with self._busy[remote]:
            if remote not in self._pulled:
                try:
                    self._pulled[remote] = _into_the_cache(_download(remote))
                except RenderError as error:
                    self._pulled[remote] = error
        if isinstance(found := self._pulled[remote], RenderError):
            raise RenderError(found.cause, found.fix)
        return found


def _is_pinned_by_name(remote: Remote) -> bool:
    """An archive's URL, or an OCI reference with a tag or a digest."""
    return re.search(r"\.tgz(?:\?|$)|[:@][^/]*$", remote.name) is not None


def vendored_name(key: ChartKey, locked: LockedChart) -> str:
    name = re.sub(r"(?:-v?[0-9]+\.[0-9].*)?\.tgz$|[:@].*", "", key[0].rpartition("/")[2])
    return re.sub(r"[^\w.+-]", "_", f"{name}-{locked.version}-{locked.digest.removeprefix('sha256:')[:12]}.tgz")


def _digest(path: Path) -> str:
    return "sha256:" + sha256(files.peek(path) or b"").hexdigest()


def _cached(digest: str) -> Path:
    return cache_folder() / f"{digest.removeprefix('sha256:')}.tgz"


def _into_the_cache(data: bytes) -> Stored:
    path = _cached(digest := "sha256:" + sha256(data).hexdigest())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace_file(path, data, mode=0o600)
    except OSError as error:
        raise RenderError(f"cannot keep a chart in {path.parent}: {error.strerror}", "set RENDER_CACHE_DIR") from None
    return Stored(path, LockedChart(description_of(path).version, digest))


def _download(remote: Remote) -> bytes:
    flags = [f"--version={remote.version}"] * bool(remote.version) + ["--plain-http"] * remote.plain_http
    is_in_an_index = remote.repo and not remote.repo.startswith("oci://")
    try:
        return (
            _helm_pull(remote.name, f"--repo={remote.repo}", *flags)
            if is_in_an_index
            else _helm_pull(remote.location, *flags)
        )
    except RenderError:
        if re.match(_ON_LOOPBACK, remote.location) and not remote.plain_http:
            return _helm_pull(remote.location, *flags, "--plain-http")
        # With --repo, helm does not use the login that `helm repo add` was given.
        if is_in_an_index and (alias := _alias_of(remote.repo)):
            programs.run("helm", "repo", "update", "--", alias)
            return _helm_pull(f"{alias}/{remote.name}", *flags)
        raise


def _helm_pull(chart: str, *flags: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        programs.run("helm", "pull", f"--destination={folder}", *flags, "--", chart)
        return next(path for path in Path(folder).iterdir() if path.is_file()).read_bytes()


def _alias_of(repo: str) -> str:
    try:
        known = maps(json.loads(programs.run("helm", "repo", "list", "--output=json")))
    except (RenderError, ValueError):  # It has none.
        return ""
    return next((string(each, "name") for each in known if string(each, "url").rstrip("/") == repo.rstrip("/")), "")
