"""Holding an object to its shape and its rules. Messages name fields and types, never values."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from render.errors import closest
from render.fields import FieldPath, Map, describe, fingerprint, format_path, mapping, numbered
from render.kube import olm
from render.kube.document import Document
from render.kube.schema import served
from render.kube.schema.rules.formats import TIME
from render.kube.schema.rules.forms import Complaint
from render.kube.schema.rules.index import DROPPED_FIELDS, rules_for
from render.kube.schema.served import Minor
from render.kube.schema.shapes import OBJECT_META, Schemas, Shape, resolve, table
from render.yamlio.scalars import Styled

_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "integer": ((int,), "an integer"),
    "int32": ((int,), "an integer"),
    "time": ((str,), "a time"),
    "base64": ((str,), "a string"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "a boolean"),
    "int-or-string": ((int, str), "an integer or a string"),
    "quantity": ((int, float, str), "a quantity"),
}
_BITS = {"int32": 31, "int-or-string": 31, "integer": 63}
_MOST_COMPARED = 10
"""A field gets one fault. Those of one map are found together, so only the last few need be looked at."""
_QUANTITY = re.compile(r"[-+]?[0-9]*\.?[0-9]*(?<=[0-9.])(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_RETIRED_GROUPS = ("extensions",)


class Fault(NamedTuple):
    path: FieldPath
    certain: bool
    message: str
    fix: str


def validate(document: Document, schemas: Schemas, minor: Minor | None = None) -> list[Fault]:
    """`minor` is the cluster's release, if the user has said."""
    shape = schemas.shape(document)
    is_custom = type(shape) is not str
    walk = _Walk(is_custom, minor, schemas.sound_parts)
    walk.visit(document.data, shape or {"metadata": OBJECT_META, "*": "any"}, (), None)
    if document.kind == olm.KIND and not shape:
        walk.custom = False
        for deployment, path in olm.deployments(document):
            walk.visit(deployment.get("spec"), "apps.v1.DeploymentSpec", (*path, "spec"), None)
        for rule, path in olm.rules(document):
            walk.visit(rule, "rbac.v1.PolicyRule", path, None)
    elif shape and is_custom:
        walk.faults += _against_its_crd(document, schemas, is_well_typed=not walk.faults)
    return walk.faults + list(_api_version(document, schemas, minor))


def validate_schemas(definition: Document) -> Iterator[Fault]:
    """The schemas inside a CRD, which are most of a release's bytes."""
    from render.kube.schema.rules import crd_schemas

    for index, version in numbered(definition.data, "spec", "versions"):
        yield from (_fault(("spec", "versions", index), each) for each in crd_schemas.complaints(version))


def _against_its_crd(document: Document, schemas: Schemas, is_well_typed: bool) -> Iterator[Fault]:
    from render.kube.schema import cel, custom

    version = schemas.version(document)

    if version.get("served") is False:
        yield Fault(
            ("apiVersion",), True, f"its CRD does not serve {document.api_version}", "use a version that it does"
        )
    data = document.data
    if "status" in mapping(version, "subresources"):  # Then the server drops a status that it is sent.
        data = {key: value for key, value in data.items() if key != "status"}
    schema = mapping(version, "schema", "openAPIV3Schema")
    yield from (faults := [_fault((), complaint) for complaint in custom.complaints(data, schema)])
    if is_well_typed and not faults:  # Rules count on the rest, as the server's do.
        rules = cel.Rules()
        for path, _, message in rules.broken(data, schema):
            yield _fault(path, ((), f"breaks a rule of its CRD: {message}", "change it so that the rule holds"))
        schemas.rules_passed_over |= rules.passed_over


def _fault(start: FieldPath, complaint: Complaint) -> Fault:
    where, wrong, fix = complaint
    path = (*start, *where)
    return Fault(path, True, f"`{format_path(path)}` {wrong}" if path else f"it {wrong}", fix)


def _api_version(document: Document, schemas: Schemas, minor: Minor | None) -> Iterator[Fault]:
    api_version, kind = document.api_version, document.kind
    if schemas.shape(document):
        if minor and minor < (added := served.added_in(api_version, kind) or 0):
            message = f"Kubernetes 1.{minor} has no {kind} in {api_version}, which came in 1.{added}"
            yield Fault(("apiVersion",), True, message, "use an older API version, or a newer cluster")
    elif schemas.definition(document):
        yield Fault(("apiVersion",), True, f"its CRD has no version {api_version}", "use one that the CRD lists")
    elif removed := served.removed_in(api_version, kind):
        if minor is None or minor >= removed:
            fix = f"use {versions[-1]}" if (versions := _versions_of(kind)) else "remove it: the kind has no successor"
            message = f"{kind} in {api_version} is not served since Kubernetes 1.{removed}"
            yield Fault(
                ("apiVersion",), True, message, f"{fix}; for an older cluster, give its version (--kube-version)"
            )
    else:
        yield from _unknown_kind(document)


def _versions_of(kind: str) -> list[str]:
    return [key.rpartition("/")[0] for key in table().kinds if key.endswith(f"/{kind}")]


def _is_in_the_table(minor: Minor | None) -> bool:
    """Whether the cluster is known to be no newer than the table, so that what the table lacks, it lacks too."""
    return minor is not None and minor <= served.minor_of(table().version)


def _unknown_kind(document: Document) -> list[Fault]:
    if "." in document.group and not document.group.endswith(".k8s.io"):
        return []
    known = [key.rpartition("/") for key in table().kinds]
    in_group = [(version, kind) for version, _, kind in known if version.rpartition("/")[0] == document.group]
    versions = _versions_of(document.kind)
    if not in_group and document.group not in _RETIRED_GROUPS and ("." in document.group or not versions):
        return []
    message = f"Kubernetes {table().version} has no {document.kind} in {document.api_version}"
    if versions:
        # A cluster may have turned on the alpha or beta version of a recent kind.
        has_kind = any(kind == document.kind for _, kind in in_group)
        is_early = "alpha" in document.api_version or "beta" in document.api_version
        may_exist = has_kind and is_early and bool(served.added_in(versions[-1], document.kind))
        return [Fault(("apiVersion",), not may_exist, message, f"use {versions[-1]}")]
    meant = closest(document.kind, (kind for _, kind in in_group), 0.88)
    return [
        Fault(("kind",), bool(meant), message, f"did you mean {meant!r}?" if meant else "check the kind and version")
    ]


class _Walk:
    def __init__(self, custom: bool, minor: Minor | None, sound: set[tuple[str, bytes]]) -> None:
        self._sound = sound
        self.minor = minor
        self.custom = custom
        self.shapes = table().shapes
        self.faults: list[Fault] = []

    def visit(self, value: Any, shape: Shape, path: FieldPath, parent: Shape) -> None:
        if type(shape) is str and shape in self.shapes:
            self._named(value, shape, path, parent)
            return
        kind = type(value)
        if kind is dict and type(shape) is dict:
            other = shape.get("*")
            for key, item in value.items():
                expected = shape.get(key, other)
                if expected is None:
                    self._unknown(shape, (*path, key), parent)
                elif type(item) is str and expected == "string":
                    continue
                elif type(expected) is str and expected in self.shapes:
                    self._named(item, expected, (*path, key), shape)
                else:
                    self.visit(item, expected, (*path, key), shape)
        elif kind is list and type(shape) is list:
            expected = shape[0]
            for index, item in enumerate(value):
                if item is None and type(resolve(expected)) is dict:  # Go reads it as an empty struct.
                    self.visit({}, expected, (*path, index), parent)
                elif expected != "string" or type(item) is not str:
                    self.visit(item, expected, (*path, index), parent)
        elif value is not None and shape != "any":
            self._scalar(value, shape, path)

    def _named(self, value: Any, name: str, path: FieldPath, parent: Shape) -> None:
        content = fingerprint(value)
        if (name, content) in self._sound:
            return
        before = len(self.faults)
        self.visit(value, self.shapes[name], path, parent)
        if not DROPPED_FIELDS.isdisjoint(path):
            return
        if type(value) is dict:
            self._hold_to_rules(value, name, path)
        has_placeholder = b"${" in content  # Its quotes count, and are no part of the fingerprint.
        if len(self.faults) == before and not has_placeholder:
            self._sound.add((name, content))

    def _hold_to_rules(self, node: Map, name: str, path: FieldPath) -> None:
        rules = rules_for(name)
        for rule in chain(rules.always, *map(rules.by_key.__getitem__, filter(rules.by_key.__contains__, node))):
            for complaint in rule.complaints(node):
                fault = _fault(path, complaint)
                if not any(fault.path == each.path for each in self.faults[-_MOST_COMPARED:]):
                    self.faults.append(fault)

    def _scalar(self, value: Any, shape: Shape, path: FieldPath) -> None:
        types, wanted = _SCALARS[shape] if type(shape) is str else ((), describe(shape))
        is_placeholder = isinstance(value, str) and "${" in value
        if is_placeholder and (str in types or (isinstance(value, Styled) and not value.quote)):
            return
        if type(shape) is str and (fault := _malformed(value, shape, path)):
            self.faults.append(fault)
            return
        if type(value) in types or (type(value) is float and value.is_integer() and int in types):
            return
        fix = "quote it" if shape == "string" and not isinstance(value, dict | list) else f"make it {wanted}"
        self.faults.append(Fault(path, True, f"`{format_path(path)}` is {describe(value)}, not {wanted}", fix))

    def _unknown(self, shape: dict[str, Shape], path: FieldPath, parent: Shape) -> None:
        key, message = str(path[-1]), f"unknown field `{format_path(path)}`"
        if meant := closest(key, shape, 0.85):
            certain, fix = True, f"did you mean `{meant}`?"
        elif parent and key in parent:
            certain, fix = True, "it belongs one level up; check the indentation"
        elif below := _find_below(shape, key):
            certain, fix = True, f"it belongs under `{below}`"
        elif (
            self.custom or _belongs_elsewhere(key, path) or _is_in_the_table(self.minor) or path[-2:-1] == ("metadata",)
        ):
            certain, fix = True, "remove it"
        else:
            certain, fix = False, f"remove it, unless it is newer than Kubernetes {table().version}"
        self.faults.append(Fault(path, certain, message, fix))


def _malformed(value: Any, shape: str, path: FieldPath) -> Fault | None:
    """A number that is out of range, or text that is not in the form of its shape."""
    if type(value) is int and shape in _BITS and not -(1 << _BITS[shape]) <= value < 1 << _BITS[shape]:
        return _fault(path, ((), "is too large", f"keep it below 2^{_BITS[shape]}"))
    if not isinstance(value, str):
        return None
    if shape == "quantity" and not _QUANTITY.fullmatch(value.strip()):
        is_refused = not _QUANTITY.fullmatch(f"0{value.strip()}") or not value  # A bare `Mi` is read as 0.
        return Fault(path, is_refused, f"`{format_path(path)}` is not a quantity", "write it like 500m, 1G or 64Mi")
    if shape == "time" and not TIME.test(value):
        return _fault(path, ((), "is not a time", f"make it {TIME.wording}, or null"))
    if shape == "base64" and not _BASE64.fullmatch(value.replace("\n", "").replace("\r", "")):
        return _fault(path, ((), "is not base64", "encode it; or, in a Secret, use `stringData`"))
    return None


def _find_below(shape: dict[str, Shape], key: str, depth: int = 2) -> str | None:
    for name, child in shape.items():
        child = resolve(child[0] if type(child) is list else child)
        if type(child) is dict and name != "status":
            if key in child:
                return name
            if depth > 1 and name in ("spec", "template") and (deeper := _find_below(child, key, depth - 1)):
                return f"{name}.{deeper}"
    return None


def _belongs_elsewhere(key: str, path: FieldPath) -> bool:
    """A field that is well known from another kind, or from a pod's `securityContext`, is no new one."""
    is_in_a_container = path[-2:-1] == ("securityContext",) and key in resolve("core.v1.PodSecurityContext")
    return is_in_a_container or path in (
        ("spec",),
        ("data",),
        ("spec", "replicas"),
        ("spec", "strategy"),
        ("spec", "updateStrategy"),
    )
