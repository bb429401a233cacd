"""Asking registries for the digest of a tag, as the OCI distribution spec has it. Only `render lock` imports this."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import ssl
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from render.errors import RenderError
from render.fields import string
from render.image.reference import Reference
from render.limits import MAX_BYTES
from render.version import __version__

TIMEOUT = 30.0
_LONGEST_WAIT = 60.0
_AT_ONCE = 8
_DOCKER_HUB = {"docker.io": "registry-1.docker.io"}
# Indexes first, so that a multi-platform image locks to all its platforms.
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)


def resolve(
    images: Iterable[Reference], progress: Callable[[int, int], None] | None = None
) -> dict[Reference, str | RenderError]:
    """For each image, its digest or why there is none."""
    wanted = list(images)
    registries = {host: _Registry(host) for host in {_host_of(image) for image in wanted}}

    def answer(image: Reference) -> str | RenderError:
        try:
            return registries[_host_of(image)].digest(image)
        except RenderError as error:
            return error

    found: dict[Reference, str | RenderError] = {}
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        for image, digest in zip(wanted, pool.map(answer, wanted), strict=True):
            found[image] = digest
            if progress:
                progress(len(found), len(wanted))
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _host_of(image: Reference) -> str:
    return image.repository.partition("/")[0]


def _is_loopback(url: str) -> bool:
    return re.fullmatch(r"localhost|127(\.[0-9]{1,3}){3}|::1", urlsplit(url).hostname or "") is not None


class _SpeaksNoTls(RenderError):
    pass


class _Adapter(HTTPAdapter):
    """Every request passes here, those for tokens and after redirects too."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        if str(request.url).startswith("http:") and not _is_loopback(str(request.url)):
            raise RenderError(
                f"the registry sends us to {urlsplit(str(request.url)).hostname} over plain HTTP", "have it use HTTPS"
            )
        return super().send(request, *args, **options)


class _Retry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        wait = super().get_retry_after(response)
        if wait and wait > _LONGEST_WAIT:
            raise RenderError(
                f"the registry's rate limit asks for a wait of {wait:.0f} s", "try later, or `docker login`"
            )
        return wait


_RETRY = _Retry(
    total=4,
    other=0,
    connect=2,
    backoff_factor=0.3,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)


class _Registry:
    def __init__(self, host: str) -> None:
        self._host = host
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"manifest-render/{__version__}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Adapter(max_retries=_RETRY, pool_maxsize=_AT_ONCE))
        # The environment is read once, and .netrc never.
        settings = self._session.merge_environment_settings(f"https://{host}/", {}, None, None, None)
        self._session.trust_env = False
        self._session.proxies = {} if _is_loopback(f"//{host}") else dict(settings["proxies"] or {})
        authorities = (
            settings["verify"] if isinstance(settings["verify"], str) else ssl.get_default_verify_paths().cafile
        )
        self._session.verify = authorities or True
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._answers: dict[str, Any] = {}
        self._challenge = ""

    def digest(self, image: Reference) -> str:
        path = image.repository.partition("/")[2]
        url = f"{self._once('base', self._base)}{path}/manifests/{image.tag}"
        response = self._authorized("HEAD", url, path)
        digest = response.headers.get("Docker-Content-Digest", "")
        if response.status_code == 405 or (response.ok and not re.fullmatch("sha256:[0-9a-f]{64}", digest)):
            response = self._authorized("GET", url, path)
            digest = f"sha256:{hashlib.sha256(self._body(response)).hexdigest()}"
        if not response.ok:
            raise self._refusal(response.status_code)
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise RenderError(f"{self._host} answers with a web page", "check the image's name")
        return digest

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
            response = self._request("GET", base)
        except _SpeaksNoTls:
            if not _is_loopback(base):
                raise
            base = base.replace("https:", "http:")
            response = self._request("GET", base)
        self._challenge = response.headers.get("WWW-Authenticate", "")
        response.close()
        return base

    def _authorized(self, method: str, url: str, path: str) -> requests.Response:
        """A second try gets a new token, since one may have expired, or the first challenge come only now."""
        for attempt in range(2):
            headers = {"Accept": ", ".join(_MANIFEST_TYPES)}
            if self._challenge:
                headers["Authorization"] = self._once(f"{attempt} {path}", lambda: self._authorization(path))
            response = self._request(method, url, headers=headers)
            if response.status_code != 401:
                break
            self._challenge = response.headers.get("WWW-Authenticate", self._challenge)
        return response

    def _authorization(self, path: str) -> str:
        login = self._once("login", self._login)
        pair = f"{login.get('username', '')}:{login.get('password')}".encode(errors="replace")
        basic = f"Basic {base64.b64encode(pair).decode()}" if login.get("password") else None
        if not self._challenge.lower().startswith("bearer"):
            if not basic:
                raise self._refusal(401)
            return basic
        asked = {
            key.lower(): quoted or bare
            for key, quoted, bare in re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', self._challenge)
        }
        query = {"service": asked.get("service"), "scope": f"repository:{path}:pull"}
        if refresh := login.get("identitytoken"):
            form = {**query, "grant_type": "refresh_token", "refresh_token": refresh, "client_id": "manifest-render"}
            response = self._request("POST", asked.get("realm", ""), data=form, allow_redirects=False)
        else:
            response = self._request("GET", asked.get("realm", ""), params=query, headers={"Authorization": basic})
        if not response.ok:
            raise self._refusal(response.status_code)
        try:
            granted = json.loads(self._body(response))
        except ValueError:
            granted = None
        token = string(granted, "token") or string(granted, "access_token")
        if not re.fullmatch("[!-~]+", token):
            raise RenderError(f"the token service of {self._host} gave no token", "check the registry")
        return f"Bearer {token}"

    def _login(self) -> dict[str, str]:
        """From Docker's config file, and the credential helpers that it names."""
        from docker import auth

        try:
            found = auth.load_config().resolve_authconfig(self._host) or {}
        except Exception:  # Its text may quote a credential.
            fix = "check the file, and that its credential helper is on PATH"
            raise RenderError(f"Docker's config gives no readable login for {self._host}", fix) from None
        return {key.lower(): value for key, value in found.items() if isinstance(value, str)}

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        try:
            return self._session.request(method, url, timeout=TIMEOUT, stream=method != "HEAD", **options)
        except (requests.RequestException, ValueError) as error:  # Their text may quote a URL with a token.
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise RenderError(
                    f"the certificate of {self._host} is not trusted", "name its CA in SSL_CERT_FILE"
                ) from None
            if isinstance(error, requests.exceptions.SSLError):
                raise _SpeaksNoTls(f"{self._host} does not speak HTTPS", "plain HTTP is only for loopback") from None
            raise RenderError(
                f"cannot reach {self._host} ({type(error).__name__})", "check the name, the network and HTTPS_PROXY"
            ) from None

    def _body(self, response: requests.Response) -> bytes:
        try:
            with response:
                return bytes(response.raw.read(MAX_BYTES, decode_content=True))
        except HTTPError:
            raise RenderError(f"{self._host} broke off its answer", "try again") from None

    def _refusal(self, status: int) -> RenderError:
        if status == 404:
            return RenderError("the registry has no such image", "check its name and tag")
        if status in (401, 403):
            return RenderError(
                f"the registry denies access ({status})", f"check the name, or `docker login {self._host}`"
            )
        if status == 429:
            return RenderError(
                "the registry's rate limit is reached (429)", f"try later, or `docker login {self._host}`"
            )
        return RenderError(f"the registry answers {status}", "try again later")
