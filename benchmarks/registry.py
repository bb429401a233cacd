"""A real registry on loopback, and tiny images to put in it. The tests use it too."""

from __future__ import annotations

import hashlib
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

from render.fields import Map

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_INDEX = "application/vnd.oci.image.index.v1+json"


@contextmanager
def serving() -> Iterator[str]:
    """Yields the registry's host and port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    command = ["crane", "registry", "serve", "--address", host]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(200):
                with suppress(OSError):
                    _send(host, "GET", "", b"", "")
                    break
                time.sleep(0.02)
            yield host
        finally:
            process.kill()


def _send(host: str, method: str, path: str, body: bytes, media_type: str) -> None:
    connection = HTTPConnection(host)
    connection.request(method, f"/v2/{path}", body, {"Content-Type": media_type})
    status = connection.getresponse().status
    connection.close()
    if status >= 300:
        raise SystemExit(f"the registry answers {status} to {method} {path}")


def _describe(body: bytes, media_type: str) -> Map:
    return {"mediaType": media_type, "size": len(body), "digest": f"sha256:{hashlib.sha256(body).hexdigest()}"}


def push(image: str, content: str = "", platforms: tuple[str, ...] = ("amd64",)) -> str:
    """Put an image with no layers at `HOST/PATH:TAG`, and return its digest. Several platforms make an index."""
    host, _, rest = image.partition("/")
    path, _, tag = rest.partition(":")
    manifests, body = [], b""
    for platform in platforms:
        described = {"architecture": platform, "os": "linux"}
        config = json.dumps({**described, "author": rest + content, "rootfs": {"type": "layers"}}).encode()
        blob = _describe(config, "application/vnd.oci.image.config.v1+json")
        _send(host, "POST", f"{path}/blobs/uploads/?digest={blob['digest']}", config, "application/octet-stream")
        body = json.dumps({"schemaVersion": 2, "mediaType": _MANIFEST, "config": blob, "layers": []}).encode()
        manifests.append({**_describe(body, _MANIFEST), "platform": described})
        _send(host, "PUT", f"{path}/manifests/{manifests[-1]['digest']}", body, _MANIFEST)
    media_type = _INDEX if len(platforms) > 1 else _MANIFEST
    if len(platforms) > 1:
        body = json.dumps({"schemaVersion": 2, "mediaType": _INDEX, "manifests": manifests}).encode()
    _send(host, "PUT", f"{path}/manifests/{tag}", body, media_type)
    return str(_describe(body, media_type)["digest"])
