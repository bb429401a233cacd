"""The two ways to a pod, and what one request by either shows. No credentials reach the pod, and no body is kept."""

import json
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import Literal, NamedTuple, Protocol
from urllib.parse import quote

import urllib3
from urllib3.exceptions import HTTPError

from render.fields import Map, string
from render.live.cluster import USER_AGENT, Cluster
from render.live.workloads import Running
from render.wiring.binds import join_address

Outcome = Literal["metrics", "credentials", "other", "garbled", "refused", "silent", "failed"]
"""What came back: Prometheus text; a demand for credentials; another HTTP answer; something that is not this
protocol; a refused connection; nothing; or no way to ask at all."""

_ACCEPT = "text/plain;version=0.0.4, */*;q=0.1"
_MOST_BYTES = 8192
_METRICS_TYPES = ("version=0.0.4", "openmetrics-text", "io.prometheus.client")
_DESCRIPTION = re.compile(
    rb"(?m)^# (?:TYPE \S+ (?:counter|gauge|histogram|summary|untyped|unknown|info)\s|HELP [\w:]+ )"
)
_SAMPLE = re.compile(
    rb"[A-Za-z_:][\w:]*(?:\{.*\})?[ \t]+(?:[-+]?(?:[0-9.]+(?:[eE][-+]?[0-9]+)?|Inf)|NaN)(?: -?[0-9.]+)?\s*"
)

# What Go, in the API server, and Python say when a request fails. Any other words show no answer either way.
_FAILURES: tuple[tuple[str, Outcome], ...] = (
    (r"connection refused", "refused"),
    (r"certificate.required|alert.bad.certificate|remote error: tls: bad certificate", "credentials"),
    (r"timed? ?out|no route to host|unreachable|deadline exceeded", "silent"),
    (r"\btls\b|ssl|malformed http|badstatusline|\beof\b|reset by peer|remote end closed|server closed", "garbled"),
)


class Answer(NamedTuple):
    outcome: Outcome
    url: str
    time: str
    status: int | None = None
    why: str = ""
    """For `failed`."""


class Route(Protocol):
    name: str

    def ask(self, pod: Running, scheme: str, port: int, path: str, seconds: float) -> Answer: ...


class ThroughTheServer:
    """The API server's pod proxy. It does not pass our token on."""

    name = "api-server"

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def ask(self, pod: Running, scheme: str, port: int, path: str, seconds: float) -> Answer:
        place = f"/api/v1/namespaces/{pod.namespace}/pods/{scheme}:{pod.name}:{port}/proxy{quote(path)}"
        answer = Answer("failed", self._cluster.url(place), _now())
        try:
            response = self._cluster.get(place, _ACCEPT, seconds)
            start = _start_of(response, seconds)
        except urllib3.exceptions.ReadTimeoutError:
            return answer._replace(outcome="silent")
        except HTTPError:
            return answer._replace(why="the API server did not answer")
        status = _as_status(start or b"") if response.status != 200 else {}
        message = string(status, "message")
        if message.startswith("error trying to reach service"):
            return answer._replace(outcome=_failure(message), why="the API server could not ask it")
        if response.status == 403 and "pods/proxy" in message:
            return answer._replace(why="this account may not get pods/proxy")
        if self._is_the_server_s_own(response.status, status):
            return answer._replace(why=f"the API server itself answered {response.status}")
        return answer._replace(outcome=_outcome(response, start), status=response.status)

    def _is_the_server_s_own(self, code: int, status: Map) -> bool:
        """A pod that is built like the API server refuses a caller in the same words."""
        if not status:
            return False
        if code == 403:
            return "system:anonymous" not in string(status, "message") and string(status, "details", "kind") == "pods"
        if code != 401:
            return True
        with suppress(HTTPError):
            response = self._cluster.get("/api", "application/json", 10)
            response.drain_conn()
            return response.status == 401
        return True


class Direct:
    """Straight to the pod's address, as another pod would. Its certificate is not checked, since nothing is sent."""

    name = "direct"

    def __init__(self) -> None:
        self._tls = urllib3.util.create_urllib3_context(cert_reqs=0)

    def ask(self, pod: Running, scheme: str, port: int, path: str, seconds: float) -> Answer:
        answer = Answer("failed", f"{scheme}://{join_address(pod.address, port)}{quote(path)}", _now())
        if not pod.address or ip_address(pod.address).is_link_local:  # A cloud's metadata service is there.
            return answer._replace(why="it has no address that a pod can have")
        headers = {"Accept": _ACCEPT, "User-Agent": USER_AGENT}
        try:
            with urllib3.PoolManager(ssl_context=self._tls, cert_reqs="CERT_NONE", retries=False) as pool:
                response = pool.request(
                    "GET", answer.url, headers=headers, timeout=seconds, redirect=False, preload_content=False
                )
                start = _start_of(response, seconds)
        except HTTPError as error:
            return answer._replace(outcome=_failure(repr(error)), why="the request failed")
        return answer._replace(outcome=_outcome(response, start), status=response.status)


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _start_of(response: urllib3.BaseHTTPResponse, seconds: float) -> bytes | None:
    """As much of the body as comes soon, up to a few kilobytes. None if it is still to come."""
    data, deadline = b"", time.monotonic() + seconds
    with suppress(HTTPError):
        while len(data) < _MOST_BYTES and time.monotonic() < deadline:
            if not (chunk := response.read1(_MOST_BYTES - len(data))):
                response.release_conn()
                return data
            data += chunk
    response.close()
    response.release_conn()
    return data or None


def _as_status(body: bytes) -> Map:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(body), dict) and found.get("kind") == "Status":
            return found
    return {}


def _failure(message: str) -> Outcome:
    return next((outcome for words, outcome in _FAILURES if re.search(words, message.lower())), "failed")


def _outcome(response: urllib3.BaseHTTPResponse, start: bytes | None) -> Outcome:
    is_declared = any(each in response.headers.get("Content-Type", "") for each in _METRICS_TYPES)
    if is_prometheus_text(start or b"") or (response.status == 200 and is_declared):
        return "metrics"
    if response.status == 200 and start is None:
        return "silent"
    return "credentials" if response.status in (401, 403) else "other"


def is_prometheus_text(start: bytes) -> bool:
    """With no comment to say so, each whole line must be a sample, and one must be more than `status 200`."""
    whole = start.rpartition(b"\n")[0] if len(start) >= _MOST_BYTES else start
    lines = [line for line in whole.splitlines() if line.strip() and not line.startswith(b"#")]
    is_more_than_words = b"\n" in start or any(b"_" in line or b"{" in line for line in lines)
    return bool(_DESCRIPTION.search(start) or (lines and all(map(_SAMPLE.fullmatch, lines)) and is_more_than_words))
