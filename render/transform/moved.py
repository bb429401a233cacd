"""Making every reference to a moved object follow it to its new namespace."""

import re
from collections import defaultdict
from typing import Any

from render.fields import Map, dig, everything, find, maps, sequence, string
from render.kube import options
from render.kube.document import Document
from render.kube.kinds import EVER_PRESENT
from render.kube.references import Reference, references
from render.kube.workloads import templates

_ANY_KIND = "*"
_NAME_LABEL = "kubernetes.io/metadata.name"
# How objects that have no namespace are referred to.
_PLACEHOLDERS = ("default", "system")
# Where a namespace is named by itself.
_NAMESPACE_FIELDS = {
    "ServiceMonitor": "spec.namespaceSelector.matchNames.*",
    "PodMonitor": "spec.namespaceSelector.matchNames.*",
    "ReferenceGrant": "spec.from.*.namespace",
    "OperatorGroup": "spec.targetNamespaces.*",
}
_LABEL_FIELDS = ("labels", "matchLabels", "selector")
_NOT_REFERENCES = ("image", "imageName", "repository", "apiVersion", "path", "mountPath", "subPath")

_DNS_NAME = re.compile(r"(?<![\w-])([a-z0-9-]+)\.(?=([a-z0-9-]+)(\.svc(?![\w-])|(?![\w.-])))")
_ACCOUNT = re.compile(r"(?<=system:serviceaccount:)([a-z0-9-]+)(?=:([a-z0-9.-]+))")
_ACCOUNTS = re.compile(r"(?<=system:serviceaccounts:)[a-z0-9-]+")
_PRINCIPAL = re.compile(r"(?<=/ns/)([a-z0-9-]+)(?=/sa/([a-z0-9.-]+))")  # A SPIFFE ID, as Istio writes it.
_SETTING = re.compile(r"""(?im)^([ -]*"?([\w.-]*namespace)"? *[:=] *"?)([a-z0-9-]+)(?="?,? *$)""")
_KIND_WORDS = re.compile(r"(?i)secret|service|config-?_?map|cert|inject-ca|gateway")
_QUALIFIED = re.compile(r"(?<![^\s=,])([a-z0-9-]+)(?=/([a-z0-9.-]+)(?![^\s,]))")


class Moved:
    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._origins: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._left: set[str] = set()

    def record(self, document: Document) -> None:
        """Note an object that is about to move."""
        accounts = (string(template, "spec", "serviceAccountName") or "default" for template, _ in templates(document))
        for key in ((document.kind, document.name), *(("ServiceAccount", account) for account in accounts)):
            self._origins[key].add(document.namespace)
        self._origins[_ANY_KIND, document.name].add(document.namespace)
        if document.namespace:
            self._left.add(document.namespace)

    def _came_from(self, kind: str, name: str, old: str) -> bool:
        origins = self._origins.get((kind, name), ())
        return old in origins or ("" in origins and (old in _PLACEHOLDERS or old in self._left))

    def follow(self, document: Document) -> list[str]:
        """Edit a document's references, and return notes on those that are in doubt."""
        if not self._origins:  # As with most charts, which were told the namespace.
            return []
        for reference in references(document):
            if self._must_follow(reference):
                reference.move_to(self._namespace)
        if document.deferred or document.kind == "CustomResourceDefinition" or not self._mentions_one(document):
            return []
        self._follow_anywhere(document)
        return [note for template, _ in templates(document) for note in self._follow_options(document, template)]

    def _must_follow(self, reference: Reference) -> bool:
        if reference.namespace:
            return self._came_from(reference.kind, reference.name, reference.namespace)
        # A binding, or an object with no namespace of its own, spells out the namespace of what it names.
        own = reference.document.namespace
        spells_it_out = not own or (own == self._namespace and "subjects" in reference.path)
        return spells_it_out and reference.rule.name == "name" and (reference.kind, reference.name) in self._origins

    def _mentions_one(self, document: Document) -> bool:
        olds = "|".join(map(re.escape, sorted({*self._left, *_PLACEHOLDERS})))
        return document.mentions(re.compile(olds.encode(errors="replace")))

    def _follow_anywhere(self, document: Document) -> None:
        """Kinds that the table lacks, arguments and config files name objects in a few common ways."""
        data = document.data
        for path, old in find(data, _NAMESPACE_FIELDS.get(document.kind, "-").split(".")):
            if isinstance(old, str) and old in self._left:
                dig(data, *path[:-1])[path[-1]] = self._namespace
        # A name stays as it is. So does a label, since a selector would have to change with it, and cannot.
        fixed = {id(document.metadata)}
        for holder, key in everything(data):
            value = holder[key]
            if key in _LABEL_FIELDS:
                fixed.add(id(value))
            if isinstance(value, dict):
                self._follow_map(key, value)
            elif isinstance(value, str) and key not in _NOT_REFERENCES and id(holder) not in fixed:
                is_setting = key != "namespace" and self._is_setting(str(key), value)
                text = self._namespace if is_setting else self._in_text(value, _context_of(holder, key))
                if text != value:
                    holder[key] = text

    def _is_setting(self, key: str, value: str) -> bool:
        """Whether a key such as `rootNamespace` names the namespace that was left. One for metrics is a prefix."""
        is_left = value in self._left and value not in EVER_PRESENT
        return is_left and key.lower().endswith("namespace") and "metric" not in key.lower()

    def _follow_map(self, key: Any, node: Map) -> None:
        if key == "namespaceSelector":
            self._follow_selector(node)
        for index, old in enumerate(listed := sequence(node, "namespaces")):
            if isinstance(old, str) and self._is_setting("namespace", old):
                listed[index] = self._namespace
        old, kind = string(node, "namespace"), string(node, "kind") or _ANY_KIND
        names = (string(node, field) for field in ("name", "serviceName", "secretName"))
        if key != "metadata" and old in self._left and any(self._came_from(kind, name, old) for name in names):
            node["namespace"] = self._namespace

    def _follow_selector(self, selector: Map) -> None:
        if string(selector, "matchLabels", _NAME_LABEL) in self._left:
            old = selector["matchLabels"][_NAME_LABEL]
            if old not in EVER_PRESENT:
                selector["matchLabels"][_NAME_LABEL] = self._namespace
        for term in maps(selector, "matchExpressions"):
            values = sequence(term, "values")
            olds = [old for old in values if isinstance(old, str) and old in self._left]
            if term.get("key") == _NAME_LABEL and olds:
                kept = [each for each in values if each not in olds or each in EVER_PRESENT]
                term["values"] = kept if self._namespace in kept else [*kept, self._namespace]

    def _in_text(self, text: str, context: str) -> str:
        def account(found: re.Match[str]) -> str:
            return self._namespace if self._came_from("ServiceAccount", found[2], found[1]) else found[0]

        def accounts(found: re.Match[str]) -> str:
            return self._namespace if found[0] in self._left and found[0] not in EVER_PRESENT else found[0]

        def qualified(found: re.Match[str]) -> str:
            # `redis/redis` may as well be an image, a repository or a folder.
            is_clear = "image" not in context and (found[1] != found[2] or _KIND_WORDS.search(context))
            has_moved = found[1] in self._origins.get((_ANY_KIND, found[2]), ())
            return self._namespace if is_clear and has_moved else found[0]

        def setting(found: re.Match[str]) -> str:
            return found[1] + self._namespace if self._is_setting(found[2], found[3]) else found[0]

        if "system:serviceaccount" in text:
            text = _ACCOUNTS.sub(accounts, _ACCOUNT.sub(account, text))
        if "\n" in text:
            text = _SETTING.sub(setting, text)
        elif "/" in text:
            text = _PRINCIPAL.sub(account, _QUALIFIED.sub(qualified, text))
        for found in reversed(list(_DNS_NAME.finditer(text))):
            service, old, suffix = found.groups()
            if self._came_from("Service", service, old) and (suffix or _is_a_host(text, found.start(), found.end(2))):
                text = text[: found.start(2)] + self._namespace + text[found.end(2) :]
        return text

    def _follow_options(self, document: Document, template: Map) -> list[str]:
        """Flags and variables such as `--leader-election-namespace`."""
        notes = []
        for container in maps(template, "spec", "containers") + maps(template, "spec", "initContainers"):
            for option in reversed(options.read(container, lambda name: {})):
                named = (option.value or "").split(",")
                left = self._left.intersection(named)
                if not left or not option.key.endswith(("namespace", "namespaces", "-ns")):
                    continue
                if left.issubset(EVER_PRESENT) and "leader" not in option.key:
                    notes.append(f"{document}: {option} still names the namespace that the release has left")
                elif not options.is_indirect(container, option):
                    moved = left.difference(EVER_PRESENT) or left
                    followed = dict.fromkeys(self._namespace if each in moved else each for each in named)
                    options.rewrite(container, option, ",".join(followed))
        return notes


def _is_a_host(text: str, start: int, end: int) -> bool:
    """`service.namespace` with no `.svc` could be any dotted word, so it must stand where a host does."""
    return (start, end) == (0, len(text)) or text[end : end + 1] == ":" or text[:start].endswith(("//", "=", "@", "."))


def _context_of(holder: Any, key: Any) -> str:
    """The words that say what a text is for: its key, its flag, or the name of its variable."""
    before = holder[key - 1] if isinstance(key, int) and key else dig(holder, "name")
    flag, equals, _ = holder[key].partition("=")
    return f"{key} {flag if equals else before}".lower()
