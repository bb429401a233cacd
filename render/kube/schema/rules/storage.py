"""Rules for config, quotas and storage."""

import binascii
import json
from collections.abc import Iterator

from render.fields import Map, mapping, string, strings
from render.kube.placeholders import is_unknown
from render.kube.schema.rules import formats as f
from render.kube.schema.rules.containers import RESOURCE
from render.kube.schema.rules.forms import (
    Complaint,
    Rule,
    each_key,
    each_value,
    equals,
    exactly_one,
    forbidden,
    has,
    lacks,
    must,
    not_above,
    one_of,
    required,
    unique,
    value,
    when,
)

_MOST_DATA = 1 << 20
_MOST_ANNOTATIONS = 256 << 10
# For each type of Secret, the keys that it must have. Of those in one string, one will do.
_KEYS_OF_TYPE = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/basic-auth": ("username password",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}
_JSON_KEYS = (".dockerconfigjson", ".dockercfg")
_ACCOUNT_NAME = "kubernetes.io/service-account.name"
_QUOTA = (
    r"(requests\.|limits\.)?(cpu|memory|ephemeral-storage)|(requests\.)?hugepages-.+|requests\.storage|pods|services"
    r"|services\.(nodeports|loadbalancers)|replicationcontrollers|resourcequotas|secrets|configmaps"
    r"|persistentvolumeclaims|.+/.+"
)
_NOT_A_SOURCE = set(
    "accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName"
    " volumeAttributesClassName volumeMode".split()
)


def _bytes_of(node: Map, plain: str, encoded: str) -> dict[str, bytes]:
    found = {}
    for key, item in mapping(node, encoded).items():
        try:
            found[key] = binascii.a2b_base64(item) if isinstance(item, str) else b""
        except ValueError:
            found[key] = b"{}"  # The walk reports it.
    return found | {key: str(item or "").encode(errors="replace") for key, item in mapping(node, plain).items()}


def _size(plain: str, encoded: str) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        if sum(map(len, _bytes_of(node, plain, encoded).values())) > _MOST_DATA:
            yield (), "holds more than 1 MiB", "split it"

    return Rule(complaints)


def _keys_of_its_type(secret: Map) -> Iterator[Complaint]:
    kind, data = string(secret, "type"), _bytes_of(secret, "stringData", "data")
    for choices in map(str.split, _KEYS_OF_TYPE.get(kind, ())):
        if data.keys().isdisjoint(choices):
            yield ("type",), f"needs the key `{'` or `'.join(choices)}`", "add it, or use the type Opaque"
        elif choices[0] in _JSON_KEYS and not _is_json_map(data[choices[0]]) and "${" not in str(secret):
            yield ("type",), f"needs a JSON object under `{choices[0]}`", "correct it"
    if kind == "kubernetes.io/service-account-token" and not string(secret, "metadata", "annotations", _ACCOUNT_NAME):
        yield ("type",), f"needs the annotation {_ACCOUNT_NAME}", "add it"


def _is_json_map(data: bytes) -> bool:
    try:
        return isinstance(json.loads(data), dict | None)
    except (ValueError, RecursionError):
        return False


def _annotations_fit(metadata: Map) -> bool:
    return sum(len(key) + len(str(item)) for key, item in mapping(metadata, "annotations").items()) <= _MOST_ANNOTATIONS


def _one_source(spec: Map) -> Iterator[Complaint]:
    sources = [key for key in spec if key not in _NOT_A_SOURCE and not is_unknown(key)]
    return iter(exactly_one(*(sources or ["csi", "nfs", "hostPath", "local"])).complaints(spec))


_ACCESS = [
    required("accessModes"),
    must(
        lambda spec: "ReadWriteOncePod" not in (modes := set(strings(spec, "accessModes"))) or len(modes) == 1,
        "accessModes",
        "has ReadWriteOncePod beside another mode",
        "keep one",
    ),
    value("storageClassName", f.SUBDOMAIN),
]
_LIMITS = ("min", "defaultRequest", "default", "max")

RULES: dict[str, list[Rule]] = {
    "meta.v1.ObjectMeta": [must(_annotations_fit, "annotations", "are larger than 256 KiB", "shorten them")],
    "core.v1.ConfigMap": [
        _size("data", "binaryData"),
        must(
            lambda node: mapping(node, "data").keys().isdisjoint(mapping(node, "binaryData")),
            "binaryData",
            "repeats a key of `data`",
            "keep one of them",
        ),
    ],
    "core.v1.Secret": [_size("stringData", "data"), Rule(_keys_of_its_type, "type")],
    "core.v1.ResourceQuotaSpec": [
        each_key("hard", f.matching(_QUOTA, "a resource such as requests.cpu, pods or count/jobs.batch")),
        each_value("hard", f.AMOUNT),
    ],
    "core.v1.LimitRangeSpec": [unique("limits", "type")],
    "core.v1.LimitRangeItem": [
        value(
            "type", f.matching("Pod|Container|PersistentVolumeClaim|.+/.+", "Pod, Container or PersistentVolumeClaim")
        ),
        *(not_above(low, high) for index, low in enumerate(_LIMITS) for high in _LIMITS[index + 1 :]),
        when(
            equals("type", "Pod"),
            forbidden("default.cpu", "default.memory", "defaultRequest.cpu", "defaultRequest.memory"),
        ),
        when(equals("type", "Pod", "Container"), *(each_key(field, RESOURCE) for field in _LIMITS)),
        when(equals("type", "PersistentVolumeClaim"), when(lacks("min.storage"), required("max.storage"))),
    ],
    "core.v1.PersistentVolumeClaim": [required("spec")],
    "core.v1.PersistentVolumeClaimSpec": [
        *_ACCESS,
        required("resources.requests.storage"),
        value("resources.requests.storage", f.POSITIVE_AMOUNT),
    ],
    "core.v1.PersistentVolume": [required("spec")],
    "core.v1.PersistentVolumeSpec": [
        *_ACCESS,
        required("capacity.storage"),
        each_key("capacity", one_of("storage")),
        value("capacity.storage", f.POSITIVE_AMOUNT),
        Rule(_one_source),
        when(has("local"), required("nodeAffinity")),
    ],
    "core.v1.VolumeNodeAffinity": [required("required")],
    "core.v1.LocalVolumeSource": [value("path", f.PATH_WITHOUT_PARENT)],
    "core.v1.CSIPersistentVolumeSource": [value("driver", f.DRIVER)],
    "storage.v1.StorageClass": [value("provisioner", f.ANY_CASE_KEY), value("reclaimPolicy", one_of("Delete Retain"))],
    "storage.v1.CSIDriverSpec": [
        value("fsGroupPolicy", one_of("ReadWriteOnceWithFSType File None"), may_be_empty=False),
        value("volumeLifecycleModes.*", one_of("Persistent Ephemeral")),
    ],
    "node.v1.RuntimeClass": [value("handler", f.LABEL)],
}
