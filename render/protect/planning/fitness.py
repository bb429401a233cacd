"""What must hold of a workload before any proxy can be put in it."""

import re
from typing import Any

from render.fields import describe, dig, format_path, maps
from render.kube.workloads import controller_of
from render.protect.plan import CannotProtect, Port
from render.wiring import Pod, Wiring
from render.wiring.metrics_ports import is_dedicated
from render.wiring.pods import Subject

_CERT_MANAGER = ("cert-manager-controller", "cert-manager-webhook", "cert-manager-cainjector")
# The fields that editing adds to, and what each must be unless it is absent.
_IN_TEMPLATE: tuple[tuple[tuple[str, ...], object], ...] = (
    (("metadata",), {}),
    (("metadata", "labels"), {}),
    (("metadata", "annotations"), {}),
    (("spec", "containers"), []),
    (("spec", "initContainers"), []),
    (("spec", "volumes"), []),
)
_IN_CONTAINER = ("args", "env", "ports", "volumeMounts")
_IN_SERVICE = (("metadata",), ("metadata", "labels"), ("metadata", "annotations"))


def require_fit(wiring: Wiring, port: Port) -> None:
    pod, adopted = port.pod, port.adopted
    if pod.is_static:
        fix = "write its proxy in the MachineConfig"
        raise CannotProtect(pod, "a static pod has no ServiceAccount for a proxy to use", fix)
    if "windows" in (dig(pod.spec, "os", "name"), dig(pod.spec, "nodeSelector", "kubernetes.io/os")):
        raise CannotProtect(pod, "it runs on Windows, and kube-rbac-proxy has no Windows image", "leave it unprotected")
    if port.exposure.quoted and not port.settings.bind_arg:
        raise CannotProtect(pod, port.exposure.evidence, "remove them")
    if adopted and not adopted.upstream:
        cause = f"port {port.number} belongs to {adopted.name}, which does not forward to this pod"
        raise CannotProtect(pod, cause, "name the app's port")
    if adopted and (port.exposure.exempt_path or adopted.exempts("/metrics")):
        fix = "take that path out of its --ignore-paths"
        raise CannotProtect(pod, f"{adopted.name} lets anyone read {port.exposure.exempt_path or '/metrics'}", fix)
    if not port.is_named and not adopted and not is_dedicated(port.exposure):
        raise _shared(port)
    if owner := controller_of(pod.document):
        cause = f"{owner.get('kind')} {owner.get('name')} controls it, and would undo any edit"
        raise CannotProtect(pod, cause, "add the proxy through that object, or protect that object's manifest")
    hooks = f"{pod.document.identity.hook},{pod.document.annotations.get('argocd.argoproj.io/hook')}"
    if not adopted and (hook := re.search(r"pre-(?:install|upgrade|rollback)|PreSync", hooks)):
        cause = f"it is a {hook[0]} hook, which runs before the proxy's certificate, config and roles are made"
        raise CannotProtect(pod, cause, "bind its metrics to loopback, or turn them off")
    if port.settings.tls == "cert-manager" and pod.is_in_bundle:
        cause = "an OLM bundle may not hold an Issuer or a Certificate"
        raise CannotProtect(pod, cause, "give it `tls: self-signed`, `openshift` or a Secret", tls="self-signed")
    if port.settings.tls == "cert-manager" and any(app.app and app.app.name in _CERT_MANAGER for app in pod.apps):
        cause = "it is part of cert-manager, so it could never start if it waited for a certificate from cert-manager"
        raise CannotProtect(pod, cause, "give it `tls: self-signed`, or a Secret of your own", tls="self-signed")
    _require_shapes(wiring, pod)


def _shared(port: Port) -> CannotProtect:
    socket = port.exposure.socket
    says = "also serves the app's clients, who" if socket else "may serve more than metrics, and its other clients"
    own_way = socket.row.remedy if socket else ""
    fix = f"{own_way or 'serve the metrics on a port of their own'}; or, if every client can send a token, name it"
    return CannotProtect(port.pod, f"port {port.number} {says} would need a token too", f"{fix}: --protect {port}")


def _require_shapes(wiring: Wiring, pod: Pod) -> None:
    """Writing over a field of the wrong type would lose what the user had there."""

    def require(value: Any, empty: Any, owner: object, path: tuple[str | int, ...]) -> None:
        if value is not None and not isinstance(value, type(empty)):
            cause = f"`{format_path(path)}` of {owner} is {describe(value)}"
            raise CannotProtect(pod, cause, f"make it {describe(empty)}")

    for path, empty in _IN_TEMPLATE:
        require(dig(pod.template, *path), empty, "its pod", path)
    if pod.is_in_bundle:
        granted = dig(pod.document.data, "spec", "install", "spec", "clusterPermissions")
        for listed in (granted, *(each.get("rules") for each in maps(granted))):
            require(listed, [], pod.document, ("clusterPermissions",))
    for container in pod.containers:
        for key in _IN_CONTAINER:
            require(container.data.get(key), [], container.name, (key,))
    for service in wiring.services_of[pod]:
        for path in _IN_SERVICE:
            require(dig(service.document.data, *path), {}, service.document, path)


def namespace_of(wiring: Wiring, port: Port) -> str:
    """Where the pod will run. Objects with no namespace are taken to go where the bindings put their accounts."""
    pod = port.pod
    if namespace := pod.written_namespace or port.settings.namespace or wiring.namespace:
        return namespace
    if pod.is_in_bundle and port.settings.tls not in ("cert-manager", "openshift"):
        return ""  # OLM makes the bindings, and only a certificate's name would need the namespace.
    bound = _bound_in(wiring, [pod]) or _bound_in(wiring, [each for each in wiring.pods if not each.namespace])
    if len(bound) == 1:
        return bound[0]
    why = f"bindings put its account in {' and '.join(bound)}" if bound else "no binding names its account's"
    raise CannotProtect(
        pod,
        f"it has no namespace and {why}, but the proxy's ClusterRoleBinding must name one",
        "give the namespace that you install into: `namespace: NAME` (--namespace=NAME)",
        namespace=bound[0] if bound else "default",
    )


def _bound_in(wiring: Wiring, pods: list[Pod]) -> list[str]:
    accounts = {Subject("ServiceAccount", "", pod.account) for pod in pods}
    return sorted({grant.account_namespace for each in accounts for grant in wiring.access.grants_of(each)} - {""})
