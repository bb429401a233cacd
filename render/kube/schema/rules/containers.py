"""Rules for containers and their parts."""

import re
from collections.abc import Iterator

from render.fields import Map, mapping, strings
from render.kube import names, quantity
from render.kube.schema.rules import formats as f
from render.kube.schema.rules.forms import (
    Complaint,
    Rule,
    at_least_one,
    at_most_one,
    between,
    differs,
    each_key,
    each_value,
    equals,
    exactly_one,
    forbidden,
    has,
    inside,
    must,
    not_above,
    one_of,
    required,
    text,
    unique,
    value,
    when,
)

_OWN_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_FIELD_OF_A_MAP = r"metadata\.(labels|annotations)\['.+'\]"
_ENV_FIELDS = r"metadata\.(name|namespace|uid)|spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?"
_VOLUME_FIELDS = r"metadata\.(name|namespace|uid|labels|annotations)"
_ENV_SOURCES = ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef")
_HANDLERS = ("exec", "httpGet", "tcpSocket")

ENV_FIELD = f.matching(f"{_ENV_FIELDS}|{_FIELD_OF_A_MAP}", "a field such as metadata.name or status.podIP")
VOLUME_FIELD = f.matching(f"{_VOLUME_FIELDS}|{_FIELD_OF_A_MAP}", "a field such as metadata.name or metadata.labels")
ENV_NAME = f.matching("[ -<>-~]+", "printable ASCII without =")


def _is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource


def _is_resource(resource: str) -> bool:
    if "/" in resource:
        return names.is_valid(resource, names.KEY) and not resource.startswith("requests.")
    return resource in _OWN_RESOURCES or re.fullmatch("hugepages-.+", resource) is not None


RESOURCE = text(_is_resource, "cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME")


def _exclusive_resources(node: Map) -> Iterator[Complaint]:
    """Devices and huge pages cannot be overcommitted, and devices come whole."""
    limits, requests = mapping(node, "limits"), mapping(node, "requests")
    for key, amount in requests.items():
        if _is_extended(key) or key.startswith("hugepages-"):
            asked, limit = quantity.parse(amount), quantity.parse(limits.get(key))
            if key not in limits or (asked is not None and limit is not None and asked < limit):
                yield ("requests", key), "needs a limit that is equal to it", "set the same under `limits`"
    for key, amount in limits.items():
        if _is_extended(key) and (number := quantity.parse(amount)) and number != int(number):
            yield ("limits", key), "is not a whole number", "ask for whole devices"
        if key.startswith("hugepages-") and {"cpu", "memory"}.isdisjoint({*limits, *requests}):
            yield ("limits", key), "needs `cpu` or `memory` beside it", "set one of them"


def _may_not_escalate(context: Map) -> bool:
    is_root_anyway = context.get("privileged") is True or "CAP_SYS_ADMIN" in strings(context, "capabilities", "add")
    return context["allowPrivilegeEscalation"] is not False or not is_root_anyway


def _profile_is_named(profile: Map) -> Iterator[Complaint]:
    if profile.get("localhostProfile") is None:
        yield ("localhostProfile",), "is missing", "set it"


_ONE_SUCCESS = value("successThreshold", between(0, 1))
_PROFILE = [
    when(equals("type", "Localhost"), Rule(_profile_is_named)),
    when(differs("type", "Localhost"), forbidden("localhostProfile")),
]

RULES: dict[str, list[Rule]] = {
    "core.v1.Container": [
        required("image"),
        unique("volumeMounts", "mountPath"),
        unique("volumeDevices", "devicePath"),
        unique("resizePolicy", "resourceName"),
        inside("livenessProbe", _ONE_SUCCESS),
        inside("startupProbe", _ONE_SUCCESS),
        inside("readinessProbe", forbidden("terminationGracePeriodSeconds")),
        when(
            differs("securityContext.privileged", True),
            value("volumeMounts.*.mountPropagation", one_of("None HostToContainer")),
        ),
    ],
    "core.v1.ContainerPort": [
        required("containerPort"),
        value("containerPort", f.PORT),
        value("hostPort", f.PORT_OR_ZERO),
    ],
    "core.v1.ContainerResizePolicy": [
        value("resourceName", one_of("cpu memory")),
        value("restartPolicy", one_of("NotRequired RestartContainer")),
    ],
    "core.v1.EnvVar": [value("name", ENV_NAME), when(has("valueFrom"), forbidden("value"))],
    "core.v1.EnvVarSource": [
        at_least_one(*_ENV_SOURCES, "fileKeyRef"),
        at_most_one(*_ENV_SOURCES),
        value("fieldRef.fieldPath", ENV_FIELD),
    ],
    "core.v1.EnvFromSource": [exactly_one("configMapRef", "secretRef"), value("prefix", ENV_NAME)],
    **{
        f"core.v1.{kind}KeySelector": [required("name"), value("name", f.SUBDOMAIN), value("key", f.DATA_KEY)]
        for kind in ("ConfigMap", "Secret")
    },
    **{
        f"core.v1.{kind}EnvSource": [required("name"), value("name", f.NAME_OR_PREFIX)]
        for kind in ("ConfigMap", "Secret")
    },
    "core.v1.ObjectFieldSelector": [value("apiVersion", one_of("v1"))],
    "core.v1.ResourceFieldSelector": [
        value(
            "resource",
            f.matching(r"(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)", "like limits.memory"),
        ),
        when(
            equals("resource", "limits.cpu", "requests.cpu"),
            value("divisor", f.amount_among("0 1m 1")),
        ),
        when(
            equals("resource", "limits.memory", "requests.memory"),
            value("divisor", f.amount_among("0 1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei")),
        ),
    ],
    "core.v1.ResourceRequirements": [
        *(each_key(field, RESOURCE) for field in ("limits", "requests")),
        *(each_value(field, f.AMOUNT) for field in ("limits", "requests")),
        not_above("requests", "limits"),
        Rule(_exclusive_resources),
    ],
    "core.v1.VolumeMount": [
        value("subPath", f.RELATIVE_PATH),
        value("subPathExpr", f.RELATIVE_PATH),
        at_most_one("subPath", "subPathExpr"),
        value("recursiveReadOnly", one_of("Disabled IfPossible Enabled")),
        when(differs("readOnly", True), value("recursiveReadOnly", one_of("Disabled"))),
    ],
    "core.v1.Probe": [
        exactly_one(*_HANDLERS, "grpc"),
        *(value(field, f.NOT_NEGATIVE) for field in ("initialDelaySeconds", "timeoutSeconds", "periodSeconds")),
        *(value(field, f.NOT_NEGATIVE) for field in ("successThreshold", "failureThreshold")),
        value("terminationGracePeriodSeconds", f.POSITIVE),
    ],
    "core.v1.LifecycleHandler": [exactly_one(*_HANDLERS, "sleep")],
    "core.v1.ExecAction": [required("command")],
    "core.v1.HTTPGetAction": [value("port", f.PORT)],  # A port's name is for `name-invalid`.
    "core.v1.TCPSocketAction": [value("port", f.PORT)],
    "core.v1.GRPCAction": [required("port"), value("port", f.PORT)],
    "core.v1.SleepAction": [value("seconds", f.NOT_NEGATIVE)],
    "core.v1.HTTPHeader": [value("name", f.matching("[-A-Za-z0-9]+", "letters, digits and hyphens"))],
    "core.v1.SecurityContext": [
        value("runAsUser", f.ID),
        value("runAsGroup", f.ID),
        must(
            _may_not_escalate,
            "allowPrivilegeEscalation",
            "is false, in a container that is privileged or has CAP_SYS_ADMIN",
            "drop one of the two",
        ),
    ],
    "core.v1.SeccompProfile": [*_PROFILE, value("localhostProfile", f.RELATIVE_PATH)],
    "core.v1.AppArmorProfile": _PROFILE,
}
