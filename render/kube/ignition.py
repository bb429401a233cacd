"""The files inside a MachineConfig, and the static pods among them."""

import binascii
import zlib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, unquote_to_bytes

from render.errors import RenderError
from render.fields import FieldPath, Map, numbered, string
from render.kube.document import Document
from render.limits import MAX_BYTES
from render.yamlio.split import load_all
from render.yamlio.writer import dump

POOL_LABEL = "machineconfiguration.openshift.io/role"
STATIC_PODS = "/etc/kubernetes/manifests/"
_FILES = ("spec", "config", "storage", "files")


def encode(text: str) -> str:

    return "data:," + quote(text, safe="")


def decode(url: str) -> str | None:
    """The text in a `data:` URL, unzipped if need be. None for another URL, or for bytes that are not text."""

    header, comma, body = url.partition(",")
    if not header.startswith("data:") or not comma:
        return None
    with suppress(ValueError):
        data = unquote_to_bytes(body)
        if header.endswith(";base64"):
            data = binascii.a2b_base64(data)
        return as_text(data)
    return None


def as_text(data: bytes) -> str | None:
    """A file's bytes as text, unzipped if need be. None if they are not text."""
    with suppress(ValueError, zlib.error):
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_BYTES)
        return data.decode()
    return None


def static_pods(document: Document) -> Iterator[tuple[Map, FieldPath]]:
    """Each pod that the kubelet would start from these files, and the path of the file's `contents`."""
    for index, file in numbered(document.data, *_FILES):
        if string(file, "path").startswith(STATIC_PODS):
            for pod in pods_in(decode(string(file, "contents", "source")) or ""):
                yield pod, (*_FILES, index, "contents")


def pods_in(text: str) -> Iterator[Map]:
    with suppress(RenderError):  # The kubelet skips a file that it cannot read, too.
        for pod, _ in load_all(text, "static pod"):
            if string(pod, "kind") == "Pod":
                yield pod


def store(contents: Map, pod: Map) -> None:
    """Write a changed pod back as its file's contents."""
    import hashlib

    text = dump(pod)
    contents["source"] = encode(text)
    # Both are overwritten, since Ignition would take one that is absent from an earlier file of the same path.
    if contents.get("compression"):
        contents["compression"] = ""
    if string(contents, "verification", "hash"):
        contents["verification"]["hash"] = f"sha512-{hashlib.sha512(text.encode(errors='replace')).hexdigest()}"
