"""The kube-rbac-proxy container: writing one, or bringing an existing one up to date."""

import re
from collections.abc import Iterable
from itertools import count

from msgspec import Struct

from render.fields import Map, clone, dig, ensure_list, ensure_map, maps, sequence, string
from render.image.bundle import PROXY_IMAGE
from render.kube import options
from render.kube.options import Setting, normalise
from render.protect.editing.editor import Editor
from render.protect.plan import PortPlan
from render.protect.planning.sidecar import default_resources
from render.wiring import Pod
from render.wiring.binds import join_address
from render.wiring.containers import TOKEN_FOLDER, Container
from render.wiring.proxy import IGNORED_FLAGS

_IMAGE_USER = 65532
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_TOKEN_VOLUME: Map = {
    "projected": {
        "sources": [
            {"serviceAccountToken": {"path": "token", "expirationSeconds": 3600}},
            {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
        ]
    }
}


def proxy_container(
    image: str,
    listen_port: int,
    upstream: str,
    *,
    name: str = PROXY_IMAGE,
    port_name: str = "https",
    args: Iterable[str] = (),
) -> Map:
    """A proxy in front of `upstream` (HOST:PORT) that passes Pod Security `restricted`."""
    return {
        "name": name,
        "image": image,
        "args": [f"--secure-listen-address=:{listen_port}", f"--upstream=http://{upstream}/", *args],
        "ports": [{"name": port_name, "containerPort": listen_port, "protocol": "TCP"}],
        "resources": default_resources(),
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def tls_flags(min_version: str | None, cipher_suites: list[str]) -> dict[str, str]:
    flags = {"--tls-min-version": min_version or "", "--tls-cipher-suites": ",".join(cipher_suites)}
    return {name: value for name, value in flags.items() if value}


class ProxyContainer(Struct, frozen=True):
    """The container of one plan's proxy. Each edit changes nothing the second time."""

    editor: Editor
    plan: PortPlan
    data: Map

    def log(self, what: str) -> None:
        if self.plan.port.adopted:  # A new sidecar is reported once, as a whole.
            self.editor.log(self.plan.port.pod.document, f"{self.plan.sidecar.name}: {what}")

    def set_flag(self, name: str, value: str) -> None:
        if options.apply(self.data, Setting(name, value)):
            self.log(f"set {name}={value}")

    def mount(self, purpose: str, folder: str, source: Map) -> None:
        """Mount a volume read-only, in place of whatever was at that folder."""
        name = _volume(self.plan.port.pod, f"{PROXY_IMAGE}-{purpose}", source)
        current = next((each for each in maps(self.data, "volumeMounts") if each.get("mountPath") == folder), None)
        if current is None:
            ensure_list(self.data, "volumeMounts").append({"name": name, "mountPath": folder, "readOnly": True})
        elif current.get("name") != name:
            current["name"] = name
        else:
            return
        self.log(f"mounted its {purpose} at {folder}")


def _volume(pod: Pod, name: str, source: Map) -> object:
    """The name of the pod's volume with this source, which is added if there is none."""
    volumes = maps(pod.spec, "volumes")
    for volume in volumes:
        if volume == {"name": volume.get("name"), **source}:
            return volume["name"]
    taken = [each.get("name") for each in volumes]
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    free = next(each for each in names if each not in taken)
    ensure_list(pod.spec, "volumes").append({"name": free, **source})
    return free


def place(editor: Editor, plan: PortPlan, declared: Map) -> ProxyContainer:
    """`declared` is the app's old entry under `ports`."""
    pod, adopted, entry = plan.port.pod, plan.port.adopted, plan.port.settings
    proxy = _adopt(editor, plan, adopted) if adopted else _add(editor, plan, declared)
    for name, value in tls_flags(entry.min_tls_version, entry.cipher_suites).items():
        proxy.set_flag(name, value)
    if not (adopted and adopted.has_own_credentials) and not editor.wiring.mounts_token(pod):
        proxy.mount("token", TOKEN_FOLDER, clone(_TOKEN_VOLUME))
    return proxy


def _add(editor: Editor, plan: PortPlan, declared: Map) -> ProxyContainer:
    pod, sidecar, upstream = plan.port.pod, plan.sidecar, join_address(*plan.closing.upstream)
    editor.log(pod.document, f"added {sidecar.name} on :{sidecar.port}, in front of {upstream}")
    data = proxy_container(sidecar.image, sidecar.port, upstream, name=sidecar.name, port_name=sidecar.port_name)
    data["resources"] = clone(sidecar.resources)
    if not pod.host_network:
        data["ports"][0].update({key: declared[key] for key in ("hostPort", "hostIP") if key in declared})
    elif not plan.port.settings.listen_port:
        editor.note(
            pod, f"on the node, port {sidecar.port} takes the place of {plan.port.number}; firewalls must allow it"
        )
    if dig(pod.spec, "securityContext", "runAsUser") == 0:  # Inherited, root would fail runAsNonRoot.
        data["securityContext"]["runAsUser"] = _IMAGE_USER
    if not any(
        dig(each, "securityContext", "seccompProfile") for each in (pod.spec, *(each.data for each in pod.apps))
    ):
        del data["securityContext"]["seccompProfile"]  # OpenShift's older SCCs admit no pod that sets one.
    _insert(plan, data)
    return ProxyContainer(editor, plan, data)


def _insert(plan: PortPlan, data: Map) -> None:
    pod = plan.port.pod
    runs_once = pod.document.kind in ("Job", "CronJob") or pod.spec.get("restartPolicy") in ("Never", "OnFailure")
    probed = [change.handler.container.data for change in plan.closing.probes if change.open_path]
    waiting = [
        index for index, each in enumerate(sequence(pod.spec, "initContainers")) if any(each is one for one in probed)
    ]
    if waiting:  # Later containers do not start until that one's probe passes, so the proxy must come first.
        data["restartPolicy"] = "Always"
        pod.spec["initContainers"].insert(waiting[0], data)
    elif runs_once:
        data["restartPolicy"] = "Always"  # A native sidecar lets the pod finish.
        ensure_list(pod.spec, "initContainers").append(data)
    else:
        if first := string(pod.spec, "containers", 0, "name"):
            ensure_map(pod.template, "metadata", "annotations").setdefault(_DEFAULT_CONTAINER, first)
        ensure_list(pod.spec, "containers").append(data)


def _adopt(editor: Editor, plan: PortPlan, adopted: Container) -> ProxyContainer:
    data, sidecar, upstream = adopted.data, plan.sidecar, plan.closing.upstream
    proxy = ProxyContainer(editor, plan, data)
    if data.get("image") != sidecar.image:
        proxy.log(f"image {data.get('image')} -> {sidecar.image}")
        data["image"] = sidecar.image
    if plan.port.settings.resources is not None and data.get("resources") != sidecar.resources:
        proxy.log("set its resources")
        data["resources"] = clone(sidecar.resources)
    assert adopted.upstream
    is_elsewhere = plan.closing.way == "loopback" and adopted.upstream.host not in ("127.0.0.1", "localhost", "::1")
    if adopted.upstream.port != upstream.port or is_elsewhere:
        proxy.set_flag(
            "--upstream", re.sub(r"//[^/]*", f"//{join_address(*upstream)}", adopted.flag("upstream"), count=1)
        )
    for word in sequence(data, "args")[:]:
        name, equals, _ = str(word).partition("=")
        if name.startswith("-") and normalise(name) in IGNORED_FLAGS and (equals or name.endswith("stderr")):
            proxy.log(f"dropped {word}, which the proxy now ignores")
            data["args"].remove(word)
    return proxy
