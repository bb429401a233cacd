"""Finding secrets, wherever they stand, and putting something else in their place.

Golden files, diffs and the permissions of output files all ask this one module.
"""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from render.errors import RenderError
from render.fields import Map, clone, everything, fingerprint, mapping, string
from render.kube import ignition, names
from render.kube.document import Document
from render.patterns import lazy
from render.yamlio.split import load_all
from render.yamlio.writer import dump

MASKED = "<masked>"

StandIn = Callable[[Any, str], Any]
"""Given a secret value and text that is safe to show for it, what to put in its place."""

_PUBLIC_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")
_ALWAYS_SECRET_FIELDS = ("stringData", "passwordHash", "passwd")
_VALUES_OF_A_SECRET = ("data", "stringdata")
# The name of an annotation or a variable. Vault's `agent-inject-` ones hold paths and templates.
_SECRET_NAME = lazy(
    r"(?i)^(?!agent-inject-).*(token|passw(or)?d|(api|secret|secret.access).?key|client.secret|(secret|token).value)$"
)
_IS_NO_SECRET = lazy(r"(?i)true|false|\$[({].*|/.*|")
_ANNOTATION_OF_A_SECRET = lazy(r"(?i)token|passw|secret|credential|key$|last-applied-configuration$|^original$")
# Files on a node, in Ignition or cloud-init: pull secrets, kubeconfigs and keys.
_SECRET_FILE = lazy(
    r"(kubelet|docker)/config\.json$|auth\.json$|secret|kubeconfig$|credentials$|[.-]key(\.pem)?$|_key$|/id_\w+$|token$"
)

# Secrets that can be cut out of a text.
_SECRET_PARTS = (
    # A private key, to its end; or to the text's, unless a script merely quotes the first line.
    r"""-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.{0,20000}?-----END [A-Z ]*-----|(?!["']).*)""",
    # `-----BEGIN`, in base64. `_hidden_part` looks at what begins.
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*",
    r"""(?<=[Aa]uthorization = "Basic )[A-Za-z0-9+/=]+""",  # In containerd's hosts.toml.
    r"""--from-literal[= ]["']?[\w.-]+=["']?[^\s"'$]+""",
)
# Signs that a text is a file of credentials.
_CREDENTIALS = (
    r"""\\?"auths\\?"\s*:\s*\{\s*\\?"|\bauths:\s+\S+:\s""",  # A pull secret.
    r"""\\?"auth\\?"\s*:\s*\\?"[A-Za-z0-9+/]{12,}=*\\?["]""",  # One in the older .dockercfg form.
    r"""client-key-data\\?"?:\s*\\?["']?\w""",  # A kubeconfig.
    r"""\busers\\?"?:(?s:.{0,300}?)\buser\\?"?:(?s:.{0,300}?)\b(token|password)\\?"?: *\\?["']?\w""",
)
_SECRET_KIND = lazy(r"""kind\\*["']?\s*:\s*\\*["']?Secret(?:List)?\b""")
_SECRET_VALUES = lazy(r"""(?i)\b(?:string)?data\\*["']?\s*:""")
_BASE64 = lazy(r"[A-Za-z0-9+/\n]{32,}={0,2}\n?")
_SIGNS = b'secret stringdata private "auth auths key-data content passw from-literal apikey api-key api_key'.split()
_TOKEN = lazy(rb"token(?![a-z])")
_SIGNS_OF_CREDENTIALS = ("auth", "client-key-data", "users")
_SIGNS_OF_PARTS = ("-----BEGIN", "LS0tLS1CRUdJTi", "--from-literal", '"Basic ')
# With every character of base64 turned into `x`, a long run of them is found by a plain search.
_AS_X = bytes.maketrans(b"abcdefghijklmnopqrstuvwxyz0123456789+/", b"x" * 38)
_LONG_WORD = b"x" * 32
_MOST_LAYERS = 4
_CLEAN: set[int] = set()
"""Objects that have been searched in vain, by the hash of their content. Targets share most of theirs."""


def holds_secrets(document: Document) -> bool:
    return hidden(document) is not document or is_quoted_in_comments(document)


def hidden(document: Document, stand_in: StandIn = lambda value, safe: safe) -> Document:
    """A copy with stand-ins for its secrets, and no comments. The document itself if it has no secret."""
    content = b"" if document.deferred else fingerprint(document.data)
    if hash(content) not in _CLEAN and _needs_a_closer_look(content.lower()):
        data = clone(document.data)
        if _Hider(stand_in).hide(data):
            return document.derive(data)
    _CLEAN.add(hash(content))
    return document


def _needs_a_closer_look(text: bytes) -> bool:
    return any(map(text.__contains__, _SIGNS)) or _LONG_WORD in text.translate(_AS_X) or bool(_TOKEN.search(text))


def is_quoted_in_comments(document: Document) -> bool:
    """Whether the object's comments hold a secret, as when a Secret has been commented out."""
    if document.path or document.deferred or "#" not in document.source.text:
        return False
    comments = _comments(document.source.text)
    return _has_secret_object(comments) or _hidden_credentials(comments) != comments


def _comments(text: str) -> str:
    return "\n".join(re.findall(r"(?m)^ *#.*", text))


def hidden_text(text: str, layer: int = 0) -> str:
    """Text without the secrets in it. As much as can be is kept, so that other changes still show."""
    if len(text) < len("data:,x") or layer > _MOST_LAYERS:
        return text
    if (decoded := _decoded(text)) is not None:
        return text if hidden_text(decoded, layer + 1) == decoded else MASKED
    if _has_secret_object(text):
        text = _hidden_manifests(text, layer)
    if "/data/" in text and _SECRET_KIND.search(text) and "value" in text:  # A JSON patch, and its target.
        return MASKED
    return _hidden_credentials(text)


def _hidden_credentials(text: str) -> str:
    if any(sign in text for sign in _SIGNS_OF_CREDENTIALS) and re.search("|".join(_CREDENTIALS), text):
        return MASKED
    if any(sign in text for sign in _SIGNS_OF_PARTS):
        return re.sub("|".join(_SECRET_PARTS), _hidden_part, text)
    return text


def _hidden_part(found: re.Match[str]) -> str:
    part = found[0]
    if part.startswith("--from-literal"):
        return f"{part[: part.index('=', len('--from-literal='))]}={MASKED}"
    if part.startswith("LS0t") and b"PRIVATE" not in binascii.a2b_base64(part[: min(len(part), 60) // 4 * 4]):
        return part
    return MASKED


def mistyped_keys(document: Document) -> set[str]:
    """The keys of a Secret that may be a value, or a part of one."""
    if document.kind != "Secret":
        return set()
    holders = [document.data, *(value for value in document.data.values() if isinstance(value, dict))]
    return {key for holder in holders for key, value in holder.items() if _is_mistyped(key, value)}


def _is_mistyped(key: str, value: Any) -> bool:
    """`{password:hunter2}` and the end of `{password: a,b}` are keys with no value."""
    return value is None or not names.is_valid(key, names.DATA_KEY)


def _has_secret_object(text: str) -> bool:
    return "Secret" in text and bool(_SECRET_KIND.search(text) and _SECRET_VALUES.search(text))


def _decoded(text: str) -> str | None:
    if text.startswith("data:") and (decoded := ignition.decode(text)) is not None:
        return decoded
    if _BASE64.fullmatch(text):
        with suppress(ValueError):
            return ignition.as_text(binascii.a2b_base64(text))
    return None


def _hidden_manifests(text: str, layer: int) -> str:
    try:
        found = list(load_all(text, ""))
    except RenderError:  # A template or a script: there is no telling where the secret ends.
        return MASKED
    documents = [data for data, _ in found]
    if any(source.repeats_keys or not isinstance(data, dict | list) for data, source in found):
        return MASKED
    has_secrets = _Hider(lambda value, safe: safe, layer + 1).hide(documents)
    if has_secrets or _has_secret_object(_comments(text)):
        return "---\n".join(map(dump, documents))
    return text


class _Hider:
    """Edits data in place."""

    def __init__(self, stand_in: StandIn, layer: int = 0) -> None:
        self._stand_in = stand_in
        self._layer = layer
        self._done: set[tuple[int, Any]] = set()

    def hide(self, data: Any) -> bool:
        """Whether there was anything to hide."""
        for holder, key in everything([data]):
            value = holder[key]
            if (id(holder), key) in self._done:
                continue
            if isinstance(value, dict):
                self._map(value)
            elif isinstance(value, str) and (safe := hidden_text(value, self._layer)) != value:
                self._put(holder, key, safe)
        return bool(self._done)

    def _put(self, holder: Any, key: Any, safe: str = MASKED) -> None:
        if (id(holder), key) not in self._done:
            self._done.add((id(holder), key))
            holder[key] = self._stand_in(holder[key], safe)

    def _map(self, node: Map) -> None:
        is_secret = _is_secret(node)
        if is_secret:
            self._hide_mistyped_keys(node, except_empty=True)
            metadata = mapping(node, "metadata")
            for field in [field for field in metadata if field.lower() in _VALUES_OF_A_SECRET]:  # Indented too far.
                self._values(metadata, field)
        if string(node, "target", "kind") == "Secret":
            self._values(node, "patch")
        if "value" in node and _is_secret_by_name(string(node, "name"), node["value"]):
            self._put(node, "value")
        self._values(mapping(node, "bootstrapToken"), "token")
        for field in list(node):
            if field in _ALWAYS_SECRET_FIELDS or (is_secret and field not in _PUBLIC_FIELDS):
                self._values(node, field)
        if node.get("kind") == "SecretList":
            for item in node["items"] if isinstance(node.get("items"), list) else ():
                if isinstance(item, dict):
                    self._values(item, "data")
        annotations = mapping(node, "metadata", "annotations")
        for key, value in annotations.items():
            name = key.rpartition("/")[2]
            is_suspect = is_secret and _ANNOTATION_OF_A_SECRET.search(name) and value not in ("true", "false", "", None)
            if is_suspect or _is_secret_by_name(name, value):
                self._put(annotations, key)
        if _SECRET_FILE.search(string(node, "path")):
            self._values(node, "content")
            for field in ("source", "inline"):
                self._values(mapping(node, "contents"), field)

    def _values(self, holder: Map, field: str) -> None:
        """Hide a field. A map keeps its keys."""
        value = holder.get(field)
        if isinstance(value, dict):
            self._hide_mistyped_keys(value, except_empty=False)
            for key in value:
                self._put(value, key)
        elif value is not None:
            self._put(holder, field)

    def _hide_mistyped_keys(self, node: Map, except_empty: bool) -> None:
        keys = [key for key, value in node.items() if _is_mistyped(key, "" if except_empty else value)]
        if keys:
            node[MASKED] = {key: node.pop(key) for key in keys}
            self._put(node, MASKED)


def _is_secret(node: Map) -> bool:
    """A Secret, and not a reference to one."""
    if str(node.get("kind")).lower() != "secret":
        return False
    return "metadata" in node or any(key.lower() in _VALUES_OF_A_SECRET for key in node)


def _is_secret_by_name(name: str, value: Any) -> bool:
    """A switch, a path or a reference to another variable is no secret, whatever it is called."""
    return isinstance(value, str) and bool(_SECRET_NAME.search(name)) and not _IS_NO_SECRET.fullmatch(value)


def hidden_values(values: Map) -> Map:
    """A copy of a target's values without those that are secret by their name or their content."""
    safe: Map = clone(values)
    for holder, key in everything(safe):
        if isinstance(key, str) and (
            _is_secret_by_name(key, holder[key]) or (key.lower() == "secret" and isinstance(holder[key], str))
        ):
            holder[key] = MASKED
    _Hider(lambda value, shown: shown).hide(safe)
    return safe
