"""The Pod Security Standards, as rows. A workload that breaks them is accepted, and its pods are not."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from render.checks.base import Problem, error_if
from render.fields import FieldPath, dig, find, format_path, mapping, numbered, string, strings
from render.kube.kinds import CONTAINER_LISTS
from render.kube.placeholders import is_unknown
from render.wiring import Pod, Wiring
from render.yamlio.scalars import as_text

_ENFORCE = "pod-security.kubernetes.io/enforce"
_LEVELS = ("privileged", "baseline", "restricted")
_NEWEST = 1000
_KNOWS_USER_NAMESPACES = 35


class Limit(NamedTuple):
    """Where a field is set, it must have one of these values."""

    holders: str
    """`pod`, `containers` or `both`."""
    path: str
    allowed: tuple[Any, ...] | dict[str, int] | Callable[[Any], bool]
    since: int = 0
    """The first version of the standard that has it."""
    needs_host_users: bool = False
    """It does not hold for a pod in a user namespace of its own."""

    def allows(self, value: Any, minor: int) -> bool:
        if isinstance(self.allowed, dict):
            return str(value) in self.allowed and minor >= self.allowed[str(value)]
        return self.allowed(value) if callable(self.allowed) else value in self.allowed


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_CAPABILITIES = _words(
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
)
# Each with the version of the standard that first allowed it.
_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}
_SELINUX_TYPES = {"": 0, "container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}
_PROFILES = ("RuntimeDefault", "Localhost")
_HANDLERS = _words("livenessProbe readinessProbe startupProbe lifecycle.postStart lifecycle.preStop")
_VOLUMES = {*_words("name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret")}

_BASELINE = (
    *(Limit("pod", field, (False,)) for field in ("hostNetwork", "hostPID", "hostIPC")),
    Limit("pod", "volumes.*.hostPath", ()),
    Limit("pod", "securityContext.sysctls.*.name", _SYSCTLS),
    Limit("containers", "ports.*.hostPort", (0,)),
    Limit("containers", "securityContext.privileged", (False,)),
    Limit("containers", "securityContext.capabilities.add.*", _CAPABILITIES),
    Limit("containers", "securityContext.procMount", ("Default",), needs_host_users=True),
    *(Limit("containers", f"{each}.{how}.host", ("",), 34) for each in _HANDLERS for how in ("httpGet", "tcpSocket")),
    Limit("both", "securityContext.windowsOptions.hostProcess", (False,)),
    Limit("both", "securityContext.appArmorProfile.type", _PROFILES),
    Limit("both", "securityContext.seccompProfile.type", _PROFILES, 19),
    Limit("both", "securityContext.seLinuxOptions.type", _SELINUX_TYPES),
    Limit("both", "securityContext.seLinuxOptions.user", ("",)),
    Limit("both", "securityContext.seLinuxOptions.role", ("",)),
)
_LIMITS = {
    "baseline": _BASELINE,
    "restricted": (
        *_BASELINE,
        Limit(
            "pod", "volumes.*", lambda volume: all(key in _VOLUMES or volume[key] is None for key in mapping(volume))
        ),
        Limit("containers", "securityContext.capabilities.add.*", ("NET_BIND_SERVICE",), 22),
        Limit("containers", "securityContext.procMount", ("Default",)),
        Limit("both", "securityContext.runAsUser", lambda user: user != 0, 23, needs_host_users=True),
        Limit("both", "securityContext.runAsNonRoot", (True,), needs_host_users=True),
    ),
}


class Demand(NamedTuple):
    """What `restricted` demands of each container's `securityContext`."""

    setting: str
    is_met: Callable[[Any, Any], object]
    """Given that, and the pod's."""
    since: int = 0
    on_windows: bool = False
    needs_host_users: bool = False


_DEMANDS = (
    Demand(
        "runAsNonRoot: true",
        lambda own, pod: "runAsNonRoot" in own or "runAsNonRoot" in pod,
        on_windows=True,
        needs_host_users=True,
    ),
    Demand("allowPrivilegeEscalation: false", lambda own, pod: own.get("allowPrivilegeEscalation") is False, 8),
    Demand(
        "seccompProfile: {type: RuntimeDefault}",
        lambda own, pod: "seccompProfile" in own or "seccompProfile" in pod,
        19,
    ),
    Demand("capabilities: {drop: [ALL]}", lambda own, pod: "ALL" in strings(own, "capabilities", "drop"), 22),
)


def pod_security(wiring: Wiring) -> Iterator[Problem]:
    """A pod breaks the Pod Security level that its namespace enforces, so it is never created.

    The Namespace must be in the input or in `existing`. On OpenShift, which fills in a pod's `securityContext`, a
    missing setting is only a warning.
    """
    for each in wiring.by_kind["Namespace"]:
        if (level := each.labels.get(_ENFORCE, _LEVELS[0])) not in _LEVELS and not is_unknown(level):
            path: FieldPath = ("metadata", "labels", _ENFORCE)
            yield Problem(each, f"{level!r} is not a level of Pod Security", f"use {', '.join(_LEVELS)}", path)
    enforcing = {each.name: each for each in wiring.by_kind["Namespace"] if string(each.labels, _ENFORCE) in _LIMITS}
    for pod in wiring.own_pods:
        if pod.is_static or not (namespace := enforcing.get(pod.namespace)):
            continue
        level, version = string(namespace.labels, _ENFORCE), string(namespace.labels, f"{_ENFORCE}-version")
        minor = int(version[3:]) if version.startswith("v1.") and version[3:].isdecimal() else _NEWEST
        minor = min(minor, wiring.minor or _NEWEST)
        says, otherwise = f"{namespace} enforces `{level}`", "or lower the namespace's level"
        for path in dict.fromkeys(_beyond_limits(pod, level, minor)):
            value = dig(pod.template, *path)
            shown = ", ".join(sorted(value.keys() - {"name"})) if isinstance(value, dict) else as_text(value)
            message = f"`{format_path(path)}` ({shown}) is not allowed, since {says}"
            yield Problem(pod, message, f"change it, {otherwise}", path)
        if level == "restricted":
            is_filled_in = any("openshift.io/" in key for key in (*namespace.labels, *namespace.annotations))
            for path, missing in _unmet_demands(pod, minor):
                message = f"{string(pod.template, *path, 'name')} lacks `{'`, `'.join(missing)}`, and {says}"
                yield Problem(
                    pod, message, f"add that to its securityContext, {otherwise}", path, error_if(not is_filled_in)
                )


def _applies(row: Limit | Demand, pod: Pod, minor: int) -> bool:
    has_own_users = pod.spec.get("hostUsers") is False and minor >= _KNOWS_USER_NAMESPACES
    return minor >= row.since and not (row.needs_host_users and has_own_users)


def _containers(pod: Pod) -> list[FieldPath]:
    return [("spec", field, index) for field in CONTAINER_LISTS for index, _ in numbered(pod.spec, field)]


def _beyond_limits(pod: Pod, level: str, minor: int) -> Iterator[FieldPath]:
    holders: dict[str, list[FieldPath]] = {"pod": [("spec",)], "containers": _containers(pod)}
    holders["both"] = holders["pod"] + holders["containers"]
    for limit in (each for each in _LIMITS[level] if _applies(each, pod, minor)):
        for start in holders[limit.holders]:
            for path, value in find(dig(pod.template, *start), limit.path.split("."), start):
                if not (limit.allows(value, minor) or value is None or is_unknown(value)):
                    yield path
    for key, value in mapping(pod.template, "metadata", "annotations").items():
        is_confined = value in ("", None, "runtime/default") or str(value).startswith("localhost/") or is_unknown(value)
        if key.startswith("container.apparmor.security.beta.kubernetes.io/") and not is_confined:
            yield "metadata", "annotations", key


def _unmet_demands(pod: Pod, minor: int) -> Iterator[tuple[FieldPath, list[str]]]:
    def context(*path: str | int) -> dict[str, Any]:
        return {
            key: value for key, value in mapping(pod.template, *path, "securityContext").items() if value is not None
        }

    is_windows = dig(pod.spec, "os", "name") == "windows" and minor >= 25
    demands = [each for each in _DEMANDS if _applies(each, pod, minor) and (each.on_windows or not is_windows)]
    for path in _containers(pod):
        own = context(*path)
        missing = [each.setting for each in demands if not each.is_met(own, context("spec"))]
        if missing and not is_unknown(str(dig(pod.template, *path, "securityContext"))):
            yield path, missing
