"""One record for each port of a pod: where it listens, who calls it, and who can read it.

This is the only place that decides whether a port is open. `audit`, the checks, the planner, the matrix and the review
get the record from `Wiring.exposure`, and only read it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from render.kube.document import Document
from render.kube.options import POD_IP
from render.wiring import authorization, mesh, mounted, own_security, policies
from render.wiring.binds import Bind, Scope, address_in, role_of, scope_of, split_address
from render.wiring.callers import callers, served_paths
from render.wiring.mounted import FileBind

if TYPE_CHECKING:
    from render.wiring.model import Wiring
    from render.wiring.pods import Pod

State = Literal["open", "proxied", "own-auth", "loopback", "policy", "unknown", "closed"]
"""Only a running cluster shows `closed`: the port cannot be reached, and the objects do not say why."""
METRICS_OPEN = "metrics-open"


class Exposure:
    def __init__(self, wiring: Wiring, pod: Pod, port: int) -> None:
        self.pod = pod
        self.namespace = pod.namespace
        self.port = port
        """The app's own, also where a proxy stands in front of it."""
        self.app = pod.server_of(port)
        self.socket = self.app.socket_on(port) if self.app else None
        """What the table of known apps says of it."""
        self.proxy = pod.proxy_for(port)
        quoted = (option for app in pod.apps for option, address in app.quoted_addresses() if address.port == port)
        self.quoted = next(quoted, None)
        """An option that would bind it, but for quote marks."""
        self.file_binds: list[FileBind] = []
        """The settings in config files that give its address."""
        self.scope, self.bind = self._address(wiring)
        self.callers = callers(wiring, pod, [port])
        """Those that come straight to the port, and not through the proxy."""
        self.paths = served_paths(wiring, pod, port)
        """Every path on which it is known to give out its data. The first is that of its metrics."""
        self.is_admitted = _is_admitted(wiring, pod, port, wiring.policies_on(pod))
        """No NetworkPolicy keeps everyone away from it."""
        self.tls = own_security.tls_by_options(self.app, port)
        self.delegated_auth = own_security.delegated_auth(self.app, port)

        self.exempt_path = self.everyones_path = ""
        """A path of its data that the proxy lets through with no token; and one that any account's token reads."""
        if proxy := self.proxy:
            self.exempt_path = next(filter(proxy.exempts, self.paths), "")
            self.everyones_path = authorization.open_to_any_account(wiring, pod, proxy, self.paths)

        self.state, self.evidence = self._verdict(wiring)
        own_policies = [each for each in wiring.policies_on(pod) if each not in wiring.existing]
        self.is_open_but_for_existing = self.state == "policy" and _is_admitted(wiring, pod, port, own_policies)
        """Only policies that are kept outside the input close it, and they keep its scrapers out too."""

        # The user's consent. It changes what is reported and what `*` does, and never the state.
        self.is_waived = bool(wiring.waivers.covering(METRICS_OPEN, pod, port))
        self.keeps_its_bind = False
        self.trusts_policies = False

    def _verdict(self, wiring: Wiring) -> tuple[State, str]:
        pod, proxy = self.pod, self.proxy
        if not proxy and (remote := pod.proxy_on(self.port)):
            self.app = remote
            return "proxied", f"{remote.name} guards it, and forwards out of the pod"
        if proxy and self.exempt_path:
            return "open", f"{proxy.name} lets anyone read {self.exempt_path}, by --ignore-paths"
        if proxy and self.everyones_path:
            return "open", f"any account's token reads {self.everyones_path} through {proxy.name}"

        if self.quoted:
            return "unknown", f"the app cannot listen on {self.quoted}, since the quote marks are a part of it"
        is_annotated = any(each.document is pod.document for each in self.callers.annotated)
        if is_annotated and mesh.republishes_metrics(wiring, pod):
            return "open", "Istio's agent serves it to anyone on port 15020"

        behind = f"behind {proxy.name}" if proxy else ""
        if proxy and not pod.apps and pod.host_network:
            return "proxied", f"{behind}; the service on the node that it forwards to is not in these files"
        if self.scope == "loopback":
            return ("proxied", behind) if proxy else ("loopback", "it listens only on loopback")
        if shown := own_security.own_auth(wiring, self):
            return "own-auth", shown
        if not self.is_admitted:
            closed = "its NetworkPolicies admit nobody to it"
            return "policy", f"{behind}, and {closed}" if proxy else closed
        if unproven := own_security.unproven_auth(self):
            return "unknown", unproven
        if not proxy:
            return "open", "it asks for no credentials"
        if self.scope == "unknown":
            return "open", f"nothing shows that it is bound to loopback, so callers may skip {proxy.name}"
        return "open", f"{self.bind or 'its default address'} lets callers skip {proxy.name}"

    def _address(self, wiring: Wiring) -> tuple[Scope, Bind | None]:
        """On which addresses the app serves the port, and the option or setting that says so."""
        scope, bind = self._address_by_options()
        # Only the table of known apps can say that an option wins over a config file.
        option_wins = self.socket and (self.socket.in_use or self.socket.addable) and not (self.app and self.app.doubt)
        if self.app and not option_wins:
            found = mounted.binds_of(wiring, self.pod, self.app, self.port)
            # An address on loopback may be one that the app calls, unless its name or a proxy shows otherwise.
            self.file_binds = [each for each in found if each.bind.is_sure or self.proxy or each.bind.host == POD_IP]
        if hosted := [each.bind for each in self.file_binds if each.host]:
            hosted += [bind] if bind and bind.host_option else []
            bind = next((each for each in hosted if scope_of(each.host) != "loopback"), hosted[0])
            return scope_of(bind.host), bind
        return scope, bind

    def _address_by_options(self) -> tuple[Scope, Bind | None]:
        bound = [each.bind for each in self.pod.on_port(self.port) if each.bind and not each.container.is_proxy]
        bind = next((each for each in bound if scope_of(each.host) != "loopback"), bound[0] if bound else None)
        if socket := self.socket:
            # An option that the row lacks counts only where the app is known to have some.
            is_other_spelling = not socket.bind and socket.addable and bind and bind.host is not None
            if not is_other_spelling:
                return scope_of(socket.host), socket.bind
        if self.proxy:
            bind = bind or _host_only_bind(self.pod)
        scope = scope_of(bind.host if bind else None)
        hosts = _hosts_named_with(self.pod, self.port) if scope == "unknown" else []
        if POD_IP in hosts:
            return "address", bind
        return "loopback" if self.proxy and "loopback" in map(scope_of, hosts) else scope, bind


def _is_admitted(wiring: Wiring, pod: Pod, port: int, selecting: list[Document]) -> bool:
    if pod.is_on_host(port) or policies.admits(selecting, pod, port):
        return True
    tunnel = mesh.tunnel_of(wiring, pod)
    return tunnel is not None and policies.admits(selecting, pod, tunnel.port)


def _host_only_bind(pod: Pod) -> Bind | None:
    """An option such as `--host=127.0.0.1`, which leaves the port to the app's default."""
    binds = [bind for container in pod.containers for bind in container.binds if bind.port is None]
    binds = [bind for bind in binds if not bind.role.is_for_another_job]
    on_loopback = (bind for bind in binds if scope_of(bind.host) == "loopback")
    return next((bind for bind in binds if bind.role.metrics or not bind.role.purpose), None) or next(on_loopback, None)


def _hosts_named_with(pod: Pod, port: int) -> list[str]:
    """The hosts of this port in options whose names do not say what they are for."""
    given = [option for app in pod.apps for option in app.options if "advertise" not in option.key]
    addresses = [(address_in if role_of(each.key) else split_address)(each.value or "") for each in given]
    return [each.host for each in addresses if each and each.port == port]
