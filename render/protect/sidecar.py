"""The kube-rbac-proxy container: writing one, or bringing an existing one up to date."""

from __future__ import annotations

import re
from collections.abc import Iterable

from render.fields import Map, clone, dig, ensure_list, ensure_map, maps, sequence, string
from render.image import reference
from render.image.bundle import PROXY_IMAGE
from render.kube.options import normalise
from render.protect import free_port
from render.protect.containers import mount, set_option
from render.protect.move import Move
from render.protect.settings import option
from render.wiring.binds import join_address
from render.wiring.nodes import addresses_overlap
from render.wiring.pods import TOKEN_FOLDER, Container
from render.wiring.proxy import IGNORED_FLAGS

NAME = "kube-rbac-proxy"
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
    image: str, listen_port: int, upstream: str, *, name: str = NAME, port_name: str = "https", args: Iterable[str] = ()
) -> Map:
    """A proxy in front of `upstream` (HOST:PORT) that passes Pod Security `restricted`."""
    return {
        "name": name,
        "image": image,
        "args": [f"--secure-listen-address=:{listen_port}", f"--upstream=http://{upstream}/", *args],
        "ports": [{"name": port_name, "containerPort": listen_port, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"memory": "128Mi"}},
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


def place(move: Move) -> None:
    entry = move.entry
    image = entry.image or _image(move)
    if not reference.parse(image) and "${" not in image:
        raise move.refuse(f"the proxy's image {image!r} is not an image reference", "correct `image` (--proxy-image)")
    upstream = join_address(move.upstream_host, move.port)
    if move.adopted:
        _adopt(move, move.adopted, image, upstream)
    else:
        _add(move, image, upstream)
    for name, value in tls_flags(entry.min_tls_version, entry.cipher_suites).items():
        set_flag(move, name, value)
    if entry.resources is not None and move.sidecar.get("resources") != entry.resources:
        _note(move, "set its resources")
        move.sidecar["resources"] = clone(entry.resources)
    has_own = move.adopted and move.adopted.has_own_credentials
    if not has_own and not move.wiring.mounts_token(move.pod):
        add_mount(move, "token", TOKEN_FOLDER, clone(_TOKEN_VOLUME))


def _image(move: Move) -> str:
    """The bundle's. If nobody chose that bundle, an existing proxy that is newer stays as it is."""
    bundle = move.run.bundle()
    offered, current = bundle.image(PROXY_IMAGE), string(move.adopted.data, "image") if move.adopted else ""
    ours, theirs = reference.parse(offered), reference.parse(current)
    if bundle.is_default and ours and theirs and ours.repository == theirs.repository:
        return max((ours, offered), (theirs, current), key=lambda each: reference.version_numbers(each[0].tag))[1]
    return offered


def set_flag(move: Move, name: str, value: str) -> None:
    if set_option(move.sidecar, name, value):
        _note(move, f"set {name}={value}")


def add_mount(move: Move, purpose: str, folder: str, source: Map) -> None:
    if mount(move.pod.spec, move.sidecar, f"{NAME}-{purpose}", folder, source):
        _note(move, f"mounted its {purpose} at {folder}")


def _note(move: Move, what: str) -> None:
    if move.adopted:  # A new sidecar is reported once, as a whole.
        move.edit(f"{move.adopted.name}: {what}")


def _add(move: Move, image: str, upstream: str) -> None:
    pod = move.pod
    everyone = maps(pod.spec, "containers") + maps(pod.spec, "initContainers")
    move.listen_port = free_port.number(move)
    move.port_name = free_port.name(move, everyone)
    taken = [each.get("name") for each in everyone]
    name = next(
        each for each in (NAME, f"{NAME}-{move.port}", f"{NAME}-{move.port}-{move.listen_port}") if each not in taken
    )
    move.edit(f"added {name} on :{move.listen_port}, in front of {upstream}")
    sidecar = move.sidecar = proxy_container(image, move.listen_port, upstream, name=name, port_name=move.port_name)
    if not pod.host_network:
        sidecar["ports"][0].update({key: move.declared[key] for key in ("hostPort", "hostIP") if key in move.declared})
    elif not move.entry.listen_port:
        move.note(f"on the node, port {move.listen_port} takes the place of {move.port}; firewalls must allow it")
    if dig(pod.spec, "securityContext", "runAsUser") == 0:  # Inherited, root would fail runAsNonRoot.
        sidecar["securityContext"]["runAsUser"] = _IMAGE_USER
    if all(dig(each, "resources", "limits", "cpu") for each in everyone):  # A quota may demand a limit.
        sidecar["resources"]["limits"]["cpu"] = "500m"
    if pod.document.kind in ("Job", "CronJob") or pod.spec.get("restartPolicy") in ("Never", "OnFailure"):
        sidecar["restartPolicy"] = "Always"  # A native sidecar lets the pod finish.
        ensure_list(pod.spec, "initContainers").append(sidecar)
    else:
        ensure_list(pod.spec, "containers").append(sidecar)
        if first := string(everyone, 0, "name"):
            ensure_map(pod.template, "metadata", "annotations").setdefault(_DEFAULT_CONTAINER, first)


def _adopt(move: Move, proxy: Container, image: str, upstream: str) -> None:
    sidecar = move.sidecar = proxy.data
    listener = next((each for each in move.pod.listeners if each.is_proxy and each.container.data is sidecar), None)
    if listener is None or listener.scope == "loopback":
        raise move.refuse(
            f"{proxy.name} has no --secure-listen-address that others can reach",
            "give it one, or remove that container",
            *proxy.path,
        )
    if move.entry.listen_port not in (None, listener.port):
        raise move.refuse(
            f"{proxy.name} already listens on {listener.port}",
            "drop `listenPort` (--listen-port), or remove that container",
        )
    if any(
        each.container.data is not sidecar and each.bind and addresses_overlap(each.host, listener.host)
        for each in move.pod.on_port(listener.port)
    ):
        fix = f"move the app with {option('bindArg', f'--FLAG=127.0.0.1:{move.port}')}"
        raise move.refuse(f"{proxy.name} and the app both listen on port {listener.port}", fix, *proxy.path)
    move.listen_port, move.port_name = listener.port, listener.name
    if sidecar.get("image") != image:
        _note(move, f"image {sidecar.get('image')} -> {image}")
        sidecar["image"] = image
    if proxy.upstream and (
        proxy.upstream[1] != move.port or not re.fullmatch(r"127\.0\.0\.1|localhost|::1", proxy.upstream[0])
    ):
        set_flag(move, "--upstream", re.sub(r"//[^/]*", f"//{upstream}", proxy.flag("upstream"), count=1))
    for word in sequence(sidecar, "args")[:]:
        name, equals, _ = str(word).partition("=")
        if name.startswith("-") and normalise(name) in IGNORED_FLAGS and (equals or name.endswith("stderr")):
            _note(move, f"dropped {word}, which the proxy now ignores")
            sidecar["args"].remove(word)
