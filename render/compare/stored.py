"""Telling when two spellings are one value to the API server: `0.5` and `500m`, or a default and its absence."""

import binascii
from contextlib import suppress
from typing import Any

from render.fields import Map, dig, mapping, same, string
from render.kube import quantity
from render.kube.document import Document
from render.kube.schema.shapes import OBJECT_META, Shape, resolve, table

_FALSE_IF_ABSENT = ("stdin", "stdinOnce", "tty", "readOnly", "hostNetwork", "hostPID", "hostIPC", "paused")
_DECIDE_OTHERS = ("stringData", "parallelism")
"""Their presence changes what is stored under another key."""
_RBAC = "rbac.authorization.k8s.io"
_TCP = {"protocol": "TCP"}
_FILES = {"defaultMode": 0o644}
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {}}
_HISTORY = {"revisionHistoryLimit": 10, "minReadySeconds": 0}
_WEBHOOK = {"failurePolicy": "Fail", "matchPolicy": "Equivalent", "timeoutSeconds": 10}
_WEBHOOK_SELECTORS: Map = {"namespaceSelector": {}, "objectSelector": {}}


def _pull_policy(container: Map) -> str:
    name, _, digest = string(container, "image").partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"


# What the server fills in, by shape; a function is given the map.
# `replicas` is not here: to write it takes it away from an autoscaler.
_DEFAULTS: dict[str, Map] = {
    "core.v1.PodTemplateSpec": {"metadata": {}},
    "core.v1.PodSpec": {
        "restartPolicy": "Always",
        "dnsPolicy": "ClusterFirst",
        "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": 30,
        "securityContext": {},
        "enableServiceLinks": True,
        "serviceAccount": lambda spec: spec.get("serviceAccountName") or None,
        "serviceAccountName": lambda spec: spec.get("serviceAccount") or None,
    },
    "core.v1.Container": {
        "imagePullPolicy": _pull_policy,
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "resources": {},
    },
    "core.v1.ContainerPort": _TCP,
    "core.v1.ObjectFieldSelector": {"apiVersion": "v1"},
    "core.v1.Probe": {
        "initialDelaySeconds": 0,
        "timeoutSeconds": 1,
        "periodSeconds": 10,
        "successThreshold": 1,
        "failureThreshold": 3,
    },
    "core.v1.HTTPGetAction": {"path": "/", "scheme": "HTTP"},
    **{f"core.v1.{kind}VolumeSource": _FILES for kind in ("Secret", "ConfigMap", "Projected", "DownwardAPI")},
    "core.v1.Volume": {"emptyDir": lambda volume: None if any(volume[key] for key in volume.keys() - {"name"}) else {}},
    "core.v1.Secret": {"type": "Opaque"},
    "core.v1.ServiceSpec": {"type": "ClusterIP", "sessionAffinity": "None"},
    "core.v1.ServicePort": {**_TCP, "targetPort": lambda port: port.get("port")},
    "core.v1.PersistentVolumeClaim": {"status": {}},
    "core.v1.PersistentVolumeClaimStatus": {"phase": "Pending"},
    "core.v1.PersistentVolumeClaimSpec": {"volumeMode": "Filesystem"},
    "core.v1.PersistentVolumeSpec": {"volumeMode": "Filesystem", "persistentVolumeReclaimPolicy": "Retain"},
    "apps.v1.DeploymentSpec": {**_HISTORY, "progressDeadlineSeconds": 600, "strategy": {}},
    "apps.v1.DeploymentStrategy": _ROLLING,
    "apps.v1.RollingUpdateDeployment": {"maxSurge": "25%", "maxUnavailable": "25%"},
    "apps.v1.DaemonSetSpec": {**_HISTORY, "updateStrategy": {}},
    "apps.v1.DaemonSetUpdateStrategy": _ROLLING,
    "apps.v1.RollingUpdateDaemonSet": {"maxSurge": 0, "maxUnavailable": 1},
    "apps.v1.StatefulSetSpec": {**_HISTORY, "podManagementPolicy": "OrderedReady"},
    "batch.v1.JobSpec": {
        "completionMode": "NonIndexed",
        "completions": lambda spec: None if spec.get("parallelism") is not None else 1,
        "parallelism": 1,
        "suspend": False,
    },
    "batch.v1.CronJobSpec": {
        "concurrencyPolicy": "Allow",
        "suspend": False,
        "successfulJobsHistoryLimit": 3,
        "failedJobsHistoryLimit": 1,
    },
    "networking.v1.NetworkPolicyPort": _TCP,
    "rbac.v1.RoleRef": {"apiGroup": _RBAC},
    "rbac.v1.Subject": {"apiGroup": lambda subject: "" if subject.get("kind") == "ServiceAccount" else _RBAC},
    "admissionregistration.v1.ValidatingWebhook": {**_WEBHOOK, **_WEBHOOK_SELECTORS},
    "admissionregistration.v1.MutatingWebhook": {**_WEBHOOK, **_WEBHOOK_SELECTORS, "reinvocationPolicy": "Never"},
    "admissionregistration.v1.ServiceReference": {"port": 443},
    "admissionregistration.v1.RuleWithOperations": {"scope": "*"},
    "scheduling.v1.PriorityClass": {"preemptionPolicy": "PreemptLowerPriority", "globalDefault": False},
    "storage.v1.StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "storage.v1.CSIDriverSpec": {
        "attachRequired": True,
        "podInfoOnMount": False,
        "volumeLifecycleModes": ["Persistent"],
    },
}


def shape_of(document: Document) -> Shape:
    return table().kinds.get(f"{document.api_version}/{document.kind}") or {"metadata": OBJECT_META}


def stored(value: Any, shape: Shape) -> Any:
    """A form that is equal for values which the server stores alike."""
    fields = resolve(shape)
    if isinstance(value, list) and isinstance(fields, list):
        return [stored(item, fields[0]) for item in value]
    if isinstance(value, dict) and isinstance(fields, dict):
        return _stored_map(value, shape, fields)
    if shape == "quantity" and (amount := quantity.parse(value)) is not None:
        return amount
    return value


def _stored_map(node: Map, shape: Shape, fields: Map) -> Map:
    found = {key: item for key, item in node.items() if not _is_nothing(key, item, fields.get(key))}
    defaults = _DEFAULTS.get(shape, {}) if isinstance(shape, str) else {}
    for key, default in defaults.items():
        if found.get(key, "") == "":
            found[key] = default(node) if callable(default) else default
    if shape == "core.v1.PersistentVolumeClaim":  # In a StatefulSet, the server writes these itself.
        found |= {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
    if shape == "core.v1.Secret":
        found.pop("stringData", None)
        found["data"] = _secret_data(node)
    return {key: stored(item, fields.get(key, fields.get("*"))) for key, item in found.items()}


def _is_nothing(key: str, value: Any, shape: Shape) -> bool:
    """Null, an empty string or list, or an empty map of free keys. An empty struct, like `emptyDir`, is something."""
    if shape is None or shape == "any":
        return False
    if value == "" or value is False:
        return key in _FALSE_IF_ABSENT if value is False else shape == "string" and not key.endswith("ClassName")
    return value is None or value == [] or (value == {} and isinstance(shape, dict))


def _secret_data(secret: Map) -> Map:
    data = dict(mapping(secret, "data"))
    for key, item in data.items():
        with suppress(ValueError, TypeError):
            data[key] = binascii.a2b_base64(item.replace("\n", ""), strict_mode=True) if isinstance(item, str) else item
    plain = mapping(secret, "stringData").items()
    return data | {key: item.encode(errors="replace") if isinstance(item, str) else item for key, item in plain}


def respelt(new: Any, old: Any, shape: Shape) -> Any:
    """`new`, with each part that is stored as its counterpart in `old` is, written as it is there."""
    fields = resolve(shape)
    if fields is None or same(old, new):
        return new
    was, now = stored(old, shape), stored(new, shape)
    if same(was, now):
        return old
    if isinstance(old, list) and isinstance(new, list) and isinstance(fields, list):
        by_name = {str(name): item for item in old if (name := dig(item, "name"))}
        counterparts = [by_name.get(str(dig(item, "name")), dig(old, index)) for index, item in enumerate(new)]
        return [respelt(item, other, fields[0]) for item, other in zip(new, counterparts, strict=True)]
    if not (isinstance(old, dict) and isinstance(new, dict) and isinstance(fields, dict)):
        return new
    result = _with_keys_where_they_were(new, old) if shape == "core.v1.Secret" else dict(new)
    for key in {**old, **new}:
        if key in old and key in result:
            result[key] = respelt(result[key], old[key], fields.get(key, fields.get("*")))
        elif key in fields and key not in _DECIDE_OTHERS and same(was.get(key), now.get(key)):
            result = {**result, key: old[key]} if key in old else {k: v for k, v in result.items() if k != key}
    return result


def _with_keys_where_they_were(new: Map, old: Map) -> Map:
    """A Secret in which each value that has not changed is under `data` or `stringData` as it was."""
    was, now = _secret_data(old), _secret_data(new)
    unchanged = {key for key in was if key in now and was[key] == now[key]}
    result = dict(new)
    for field in ("data", "stringData"):
        values = {key: item for key, item in mapping(new, field).items() if key not in unchanged}
        values |= {key: item for key, item in mapping(old, field).items() if key in unchanged}
        if values:
            result[field] = values
        elif mapping(new, field):
            del result[field]
    return result
