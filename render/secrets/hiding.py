"""Putting something else in the place of each secret. Golden files, diffs, messages and file modes all ask here."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from render.errors import RenderError
from render.fields import Map, clone, everything, fingerprint, mapping, maps, same, string
from render.kube.document import Document
from render.kube.names import DATA_KEY, is_valid
from render.kube.references import references
from render.secrets import forms, names, origins
from render.secrets.forms import MASKED
from render.yamlio.split import load_all
from render.yamlio.writer import dump

StandIn = Callable[[Any, str], Any]
"""Given a secret value and text that is safe to show for it, what to put in its place."""

_PUBLIC_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")
_ALWAYS_SECRET_FIELDS = ("stringData", "passwordHash", "passwd")
_VALUES_OF_A_SECRET = ("data", "stringdata")
_LABEL_FIELDS = ("labels", "matchLabels", "selector", "nodeSelector")
_ANNOTATION_OF_A_SECRET = r"(?i)token|passw|secret|credential|key$|last-applied-configuration$|^original$"
# Files on a node, in Ignition or cloud-init: pull secrets, kubeconfigs and keys.
_SECRET_FILE = (
    r"(kubelet|docker)/config\.json$|auth\.json$|secret|kubeconfig$|credentials$|[.-]key(\.pem)?$|_key$|/id_\w+$|token$"
)
_SECRET_KIND = r"""kind\\*["']?\s*:\s*\\*["']?Secret(?:List)?\b"""
_SECRET_VALUES = r"""(?i)\b(?:string)?data\\*["']?\s*:"""

# An object with none of these, and no name of a secret, need not be walked.
_SIGNS = b'identified stringdata private "auth auths key-data content from-literal @ bearer basic'.split()
# With every character of base64 turned into `x`, a long run of them is found by a plain search.
_AS_X = bytes.maketrans(b"abcdefghijklmnopqrstuvwxyz0123456789+/", b"x" * 38)
_LONG_WORD = b"x" * 32
_MOST_LAYERS = 4
# Most of an object's texts: names and paths that are too short for base64, with nothing between a name and a value.
_TOO_PLAIN_FOR_ANY_FORM = re.compile(r"(?!.*[A-Za-z0-9+/]{32}|.*LS0t)[\w./-]{0,200}")


def _safe_text(value: Any, safe: str) -> str:
    return safe


class Secrets:
    """The secrets of some objects. `values` are the user's, which may have reached a Secret as a part of a text."""

    def __init__(self, documents: list[Document], values: Any = None) -> None:
        self._documents, self._values = documents, values

    @cached_property
    def known(self) -> origins.Finder:
        found = origins.reaching_a_secret(self._documents, self._values)
        return origins.finder_of(found | origins.decrypted(self._documents, self._values))

    @cached_property
    def _names_of_secrets(self) -> set[str]:
        named = (each for document in self._documents for each in references(document, quickly=True))
        defined = (document.name for document in self._documents if document.kind == "Secret")
        return {*defined, *(each.name for each in named if each.kind == "Secret")}

    def is_secret_by_name(self, name: str, value: Any) -> bool:
        if value == MASKED or not names.is_secret(name, value):
            return False
        may_name_one = name.lower().endswith(("secret", "credential", "credentials"))
        return not (may_name_one and value in self._names_of_secrets)

    def hidden(self, document: Document, stand_in: StandIn = _safe_text) -> Document:
        """A copy with stand-ins for its secrets, and no comments. The document itself if it has no secret."""
        if document.kind != "CustomResourceDefinition" and self._may_have_some(fingerprint(document.data)):
            data = clone(document.data)
            if _Hider(self, stand_in).hide(data):
                return document.derive(data)
        return document

    def _may_have_some(self, content: bytes) -> bool:
        text = content.lower()
        if any(sign in text for sign in _SIGNS) or _LONG_WORD in text.translate(_AS_X):
            return True
        # A number is packed as bytes, where no search for its digits finds it.
        return forms.has_secret_name(text.decode("latin-1")) or self.known.may_be_in(content) or self.known.has_numbers

    def are_in(self, document: Document) -> bool:
        return self.hidden(document) is not document or self.are_in_comments(document)

    def are_in_comments(self, document: Document) -> bool:
        """As when a Secret has been commented out."""
        if document.path or document.deferred or "#" not in document.source.text:
            return False
        comments = _comments(document.source.text)
        return _has_secret_object(comments) or self._without_parts(comments) != comments

    def hidden_values(self, values: Map) -> Map:
        safe: Map = clone(values)
        _Hider(self, _safe_text).hide(safe)
        return safe

    def hidden_text(self, text: str, layer: int = 0) -> str:
        """Text without the secrets in it. As much as can be is kept, so that other changes still show."""
        if len(text) < origins.SHORTEST or _TOO_PLAIN_FOR_ANY_FORM.fullmatch(text) or layer > _MOST_LAYERS:
            return self.known.hidden(text)
        if (decoded := forms.decoded(text)) is not None and self.hidden_text(decoded, layer + 1) != decoded:
            return MASKED
        if _has_secret_object(text):
            text = self._hidden_manifests(text, layer)
        if "/data/" in text and re.search(_SECRET_KIND, text) and "value" in text:  # A JSON patch, and its target.
            return MASKED
        if text.lstrip().startswith(("{", "[")) and not forms.is_file_of_credentials(text):
            with suppress(ValueError, RecursionError):
                return self._hidden_json(forms.without_keys(text), layer)
        return self._without_parts(text)

    def _without_parts(self, text: str) -> str:
        if forms.is_file_of_credentials(text):
            return MASKED
        return self.known.hidden(forms.without_passwords(forms.without_keys(text), self.is_secret_by_name, []))

    def _hidden_json(self, text: str, layer: int) -> str:
        data = json.loads(text)
        if not self._may_have_some(text.encode(errors="replace")):
            return text
        _Hider(self, _safe_text, layer + 1).hide(data)
        if same(data, json.loads(text)):
            return text
        return json.dumps(data, ensure_ascii=False, indent=2 if "\n" in text.strip() else None)

    def _hidden_manifests(self, text: str, layer: int) -> str:
        try:
            found = list(load_all(text, ""))
        except RenderError:  # A template or a script: there is no telling where the secret ends.
            return MASKED
        documents = [data for data, _ in found]
        if any(source.repeats_keys or not isinstance(data, dict | list) for data, source in found):
            return MASKED
        has_secrets = _Hider(self, _safe_text, layer + 1).hide(documents)
        if has_secrets or _has_secret_object(_comments(text)):
            return "---\n".join(map(dump, documents))
        return text


def _comments(text: str) -> str:
    return "\n".join(re.findall(r"#(?<![^ \n]#)#* ?(.*)", text))


def _has_secret_object(text: str) -> bool:
    return "Secret" in text and bool(re.search(_SECRET_KIND, text) and re.search(_SECRET_VALUES, text))


def mistyped_keys(document: Document) -> set[str]:
    """The keys of a Secret that may be a value, or a part of one."""
    if document.kind != "Secret":
        return set()
    holders = [document.data, *(value for value in document.data.values() if isinstance(value, dict))]
    return {key for holder in holders for key, value in holder.items() if _is_mistyped(key, value)}


def _is_mistyped(key: str, value: Any) -> bool:
    """`{password:hunter2}` and the end of `{password: a,b}` are keys with no value."""
    return value is None or not is_valid(key, DATA_KEY)


class _Hider:
    """Edits data in place."""

    def __init__(self, secrets: Secrets, stand_in: StandIn, layer: int = 0) -> None:
        self._secrets, self._stand_in, self._layer = secrets, stand_in, layer
        self._done: set[tuple[int, Any]] = set()

    def hide(self, data: Any) -> bool:
        """Whether there was anything to hide."""
        for holder, key in everything([data]):
            value = holder[key]
            if (id(holder), key) in self._done:
                continue
            if isinstance(value, dict):
                self._by_place(value)
                if key not in _LABEL_FIELDS and "remoteRef" not in value:  # An ExternalSecret's only names keys.
                    self._by_name(value)
            elif isinstance(value, list):
                self._after_flags(value)
            elif isinstance(value, str) or type(value) is int:
                text = value if isinstance(value, str) else str(value)
                if (safe := self._secrets.hidden_text(text, self._layer)) != text:
                    self._put(holder, key, safe)
        return bool(self._done)

    def _put(self, holder: Any, key: Any, safe: str = MASKED) -> None:
        if (id(holder), key) not in self._done:
            self._done.add((id(holder), key))
            holder[key] = self._stand_in(holder[key], safe)

    def _by_name(self, node: Map) -> None:
        is_secret = self._secrets.is_secret_by_name
        if "value" in node and is_secret(string(node, "name") or string(node, "key"), node["value"]):
            self._put(node, "value")
        for key, value in node.items():
            if not isinstance(value, list) and not names.is_secret_name(key):
                continue
            if is_secret(key, value):
                self._put(node, key)
            elif isinstance(value, dict) and is_secret(key, value.get("value")):
                self._put(value, "value")
            elif isinstance(value, list) and not key.lower().endswith(("secrets", "credentials")):
                for index, item in enumerate(value):
                    if is_secret(key.removesuffix("s"), item):
                        self._put(value, index)

    def _after_flags(self, words: list[Any]) -> None:
        """As in `[--password, VALUE]`."""
        for index, flag in enumerate(words[:-1], 1):
            if not isinstance(flag, str) or not re.fullmatch(r"--?[\w.-]+", flag):
                continue
            if self._secrets.is_secret_by_name(flag, words[index]) and not str(words[index]).startswith("-"):
                self._put(words, index)

    def _by_place(self, node: Map) -> None:
        is_secret = _is_secret(node)
        if is_secret:
            self._hide_mistyped_keys(node, except_empty=True)
            metadata = mapping(node, "metadata")
            for field in [field for field in metadata if field.lower() in _VALUES_OF_A_SECRET]:  # Indented too far.
                self._values(metadata, field)
            annotations = mapping(metadata, "annotations")
            for key, value in annotations.items():
                if re.search(_ANNOTATION_OF_A_SECRET, key.rpartition("/")[2]) and value not in (
                    "true",
                    "false",
                    "",
                    None,
                ):
                    self._put(annotations, key)
        for field in list(node):
            if field in _ALWAYS_SECRET_FIELDS or (is_secret and field not in _PUBLIC_FIELDS):
                self._values(node, field)
        if string(node, "target", "kind") == "Secret":
            self._values(node, "patch")
        if node.get("kind") == "SecretList":
            for item in maps(node, "items"):
                self._values(item, "data")
        if "path" in node and re.search(_SECRET_FILE, string(node, "path")):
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
