"""Asking registries for the digest of a tag, as the OCI distribution spec has it. Only `render lock` imports this."""

import base64
import hashlib
import json
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

from render.errors import RenderError
from render.fields import dig, string
from render.image.logins import Login, Logins
from render.image.reference import Image
from render.system import http

_AT_ONCE = 8
_DOCKER_HUB = {"docker.io": "registry-1.docker.io"}
# Indexes first, so that a multi-platform image locks to all its platforms.
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_ACCEPT = {"Accept": ", ".join(_MANIFEST_TYPES)}
_DIGEST_OF_NOTHING = f"sha256:{hashlib.sha256().hexdigest()}"


class NotThere(RenderError):
    """The answer shows that there is no such image to be had, unlike one that says to try again."""


def resolve(
    images: Iterable[Image], progress: Callable[[int, int], None] | None = None
) -> dict[Image, str | RenderError]:
    """For each image, its digest or why there is none."""
    wanted = list(images)
    registries = {host: _Registry(host) for host in {_host_of(image) for image in wanted}}

    def answer(image: Image) -> str | RenderError:
        try:
            return registries[_host_of(image)].digest(image)
        except http.NoSuchServer as error:
            return NotThere(error.cause, error.fix)
        except RenderError as error:
            return error

    found: dict[Image, str | RenderError] = {}
    with ThreadPool(_AT_ONCE) as pool:  # Unlike an executor, it does not wait for its threads after Ctrl-C.
        for image, digest in zip(wanted, pool.imap(answer, wanted), strict=True):
            found[image] = digest
            if progress:
                progress(len(found), len(wanted))
    return found


def _host_of(image: Image) -> str:
    return image.repository.partition("/")[0]


class _Registry:
    def __init__(self, host: str) -> None:
        self._host = host
        self._client = http.Client(_AT_ONCE)
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._answers: dict[str, Any] = {}
        self._challenge = ""
        """The registry's own. That of a server to which it redirects is never kept here."""

    def digest(self, image: Image) -> str:
        path = image.repository.partition("/")[2]
        url = f"{self._once('base', self._base)}{path}/manifests/{image.tag}"

        # HEAD does not count against Docker Hub's limit, but not every registry answers it in full.
        response = self._authorized("HEAD", url, path)
        digest = response.headers.get("Docker-Content-Digest", "")
        kind = response.headers.get("Content-Type", "").partition(";")[0]
        is_a_digest = re.fullmatch("sha256:[0-9a-f]{64}", digest) and digest != _DIGEST_OF_NOTHING
        if response.status_code == 200 and is_a_digest and kind in ("", *_MANIFEST_TYPES):
            return digest
        if response.status_code not in (200, 400, 404, 405, 501):
            raise self._refusal(response.status_code)
        return self._digest_of(self._authorized("GET", url, path))

    def _digest_of(self, response: http.Response) -> str:
        if response.status_code != 200:
            raise self._refusal(response.status_code)
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise NotThere(f"{self._host} answers with a web page", "check the image's name")
        content = http.body(response)
        manifest = _json(content)
        if dig(manifest, "schemaVersion") != 2 or not ("manifests" in manifest or "config" in manifest):
            raise RenderError(f"{self._host} answers with what is not an image's manifest", "check the image's name")
        return f"sha256:{hashlib.sha256(content).hexdigest()}"

    def _once(self, key: str, work: Callable[[], Any]) -> Any:
        """Threads share one answer, and one failure."""
        with self._locks[key]:
            if key not in self._answers:
                try:
                    self._answers[key] = work()
                except RenderError as error:
                    self._answers[key] = error
        if isinstance(answer := self._answers[key], RenderError):
            raise answer
        return answer

    def _base(self) -> str:
        base = f"https://{_DOCKER_HUB.get(self._host, self._host)}/v2/"
        try:
            response = self._client.request("GET", base, allow_redirects=False)
        except http.SpeaksNoTls:
            if not http.is_loopback(base):
                raise
            base = base.replace("https:", "http:")
            response = self._client.request("GET", base, allow_redirects=False)
        self._challenge = response.headers.get("WWW-Authenticate", "")
        response.close()
        return base

    def _authorized(self, method: str, url: str, path: str) -> http.Response:
        """A second try gets a new token, since one may have expired, or the first challenge come only now."""
        for attempt in range(2):
            headers = dict(_ACCEPT)
            if self._challenge:
                authorize = partial(self._authorization, self._challenge, path, self._login(path))
                headers["Authorization"] = self._once(f"{attempt} {path}", authorize)
            response = self._client.request(method, url, headers=headers)
            if response.status_code != 401:
                break
            challenge = response.headers.get("WWW-Authenticate", "")
            if urlsplit(response.url)[:2] != urlsplit(url)[:2]:  # A redirect's server is asked as a guest.
                as_a_guest = self._authorization(challenge, path, Login())
                return self._client.request(method, response.url, headers={**_ACCEPT, "Authorization": as_a_guest})
            self._challenge = challenge or self._challenge
        return response

    def _login(self, path: str) -> Login:
        logins: Logins = self._once("logins", Logins)
        return logins.for_repository(self._host, path) or self._once("login", partial(logins.for_registry, self._host))

    def _authorization(self, challenge: str, path: str, login: Login) -> str:
        if login.registry_token:
            return f"Bearer {login.registry_token}"
        pair = f"{login.username}:{login.password}".encode(errors="replace")
        basic = f"Basic {base64.b64encode(pair).decode()}" if login.password else None
        if not challenge.lower().startswith("bearer"):
            if not basic:
                raise self._refusal(401)
            return basic

        fields = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', challenge)
        asked = {key.lower(): quoted or bare for key, quoted, bare in fields}
        realm, query = asked.get("realm", ""), {"service": asked.get("service"), "scope": f"repository:{path}:pull"}
        response = None
        if login.identity_token:
            form = {
                "grant_type": "refresh_token",
                "refresh_token": login.identity_token,
                "client_id": "manifest-render",
            }
            response = self._client.request("POST", realm, data=query | form, allow_redirects=False)
        if response is None or response.status_code == 404:
            response = self._client.request("GET", realm, params=query, headers={"Authorization": basic})
        if response.status_code != 200:
            raise self._refusal(response.status_code)
        granted = _json(http.body(response))
        token = string(granted, "token") or string(granted, "access_token")
        if not re.fullmatch("[!-~]+", token):
            raise RenderError(f"the token service of {self._host} gave no token", "check the registry")
        return f"Bearer {token}"

    def _refusal(self, status: int) -> RenderError:
        log_in = f"`docker login {self._host}`"
        if status == 404:
            return NotThere("the registry has no such image", "check its name and tag")
        if status in (401, 403):  # Most registries say this of a repository that does not exist.
            return NotThere(f"the registry denies access ({status})", f"check the name, or {log_in}")
        if status == 429:
            return RenderError("the registry's rate limit is reached (429)", f"try later, or {log_in}")
        return RenderError(f"the registry answers {status}", "try again later")


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None
