"""What is asked, and the verdict on each port. Planning makes these, and editing only reads them."""

from collections.abc import Callable, Collection
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import Map
from render.image.bundle import Bundle
from render.kube.document import Document
from render.kube.options import Setting
from render.protect.settings import Protect, ResourceAttributes
from render.wiring import Pod
from render.wiring.binds import Address
from render.wiring.callers import Callers
from render.wiring.containers import Container
from render.wiring.exposure import Exposure
from render.wiring.mounted import FileSetting
from render.wiring.pods import Handler

OWN_LABEL = "manifest-render/workload"


class Entry(NamedTuple):
    settings: Protect
    where: Callable[[], Position | None] = lambda: None
    is_default: bool = False
    """A provider's entry, which yields to the user's for the same port."""
    is_optional: bool = False
    """It is no error if the workload is not there."""


class Request(Struct, frozen=True):
    entries: list[Entry]
    bundle: Callable[[], Bundle]
    left_out: Collection[tuple[Pod, int | None]] = ()
    """Ports to pass over, besides those that are waived. None stands for all of a pod's."""
    keeps_going: bool = False


class Port(Struct, frozen=True, eq=False):
    """One port that is to be protected, as it is before any edit."""

    settings: Protect
    is_named: bool
    """An entry names its workload, rather than `*`."""
    exposure: Exposure
    pod: Pod
    number: int
    plain: frozenset[int]
    """The numbers on which the app can be reached: `number`, and any that `bindArg` moves it away from."""
    app: Container | None
    adopted: Container | None
    """The proxy that already stands in front of it."""
    callers: Callers
    """Of all the `plain` numbers."""

    @property
    def path(self) -> str:
        return self.exposure.paths[0]

    def __str__(self) -> str:
        return f"{self.pod.kind}/{self.pod.known_as}:{self.number}"

    @property
    def takes_certificates(self) -> bool:
        return bool(self.settings.client_ca or (self.adopted and self.adopted.flag("client-ca-file")))

    @property
    def forwards_tls(self) -> bool:
        return self.adopted is not None and self.adopted.flag("upstream").startswith("https")


class ProbeChange(NamedTuple):
    handler: Handler
    fields: Map
    open_path: str = ""
    """If it is to go through the proxy, the path that the proxy must let pass. A TCP probe then becomes an HTTP one."""


class Closing(Struct, frozen=True):
    """How callers are kept from going around the proxy."""

    way: Literal["loopback", "policy", "kept"]
    upstream: Address
    settings: tuple[Setting, ...] = ()
    cmd: tuple[str, ...] = ()
    """The image's CMD, which must be spelt out before a flag can follow it."""
    probes: tuple[ProbeChange, ...] = ()
    notes: tuple[str, ...] = ()
    in_files: tuple[tuple[FileSetting, str], ...] = ()
    """Settings in config files, and the text that each is to get."""
    obstacle: str = ""
    """Why it does not move to loopback."""


class Sidecar(Struct, frozen=True):
    name: str
    image: str
    port: int
    port_name: str
    resources: Map


class PolicyRule(NamedTuple):
    """An ingress rule of a NetworkPolicy that lets traffic reach the plain port."""

    policy: Document
    rule: Map


class Guard(Struct, frozen=True):
    """What the proxy demands of a caller."""

    attributes: ResourceAttributes | None = None
    """The resource that it asks about. With none, it asks about the URL."""
    urls: tuple[str, ...] = ()
    """The paths that scrapers read, unless the user or the release has chosen a resource."""
    allow_paths: tuple[str, ...] = ()
    writes_config: bool = False
    is_known: bool = True

    @property
    def stands_in_for_urls(self) -> bool:
        return bool(self.attributes and self.urls)

    @property
    def rule(self) -> Map | None:
        """The RBAC rule that lets a caller through. None if the files do not show it."""
        if asked := self.attributes:
            resource = "/".join(filter(None, (asked.resource, asked.subresource)))
            named = {"resourceNames": [asked.name]} if asked.name else {}
            return {"apiGroups": [asked.api_group], "resources": [resource], **named, "verbs": ["get"]}
        return {"nonResourceURLs": list(self.urls), "verbs": ["get"]} if self.is_known else None


class Relabeling(Struct, frozen=True):
    """A monitor's `keep` rule, and what it must match besides to keep the proxy."""

    rule: Map
    also: str


class PortPlan(Struct, frozen=True, eq=False):
    """The verdict on a port that can be closed."""

    port: Port
    namespace: str
    """Where the pod will run, for the places that must spell it out."""
    closing: Closing
    sidecar: Sidecar
    target: int | str
    """What its Services are to target."""
    policy_rules: tuple[PolicyRule, ...]
    relabelings: tuple[Relabeling, ...]
    guard: Guard


class Refusal(Struct, frozen=True):
    """The verdict on a port that cannot be closed as it is asked."""

    error: RenderError
    entry: Protect
    pod: Pod | None = None
    port: int | None = None
    remedy: Map = {}
    """Settings that would resolve it. With none, the port can only be left out."""


class CannotProtect(RenderError):
    """Raised while one port is planned, and turned into its `Refusal`."""

    def __init__(self, pod: Pod, cause: str, fix: str, *path: str | int, **remedy: Any) -> None:
        super().__init__(cause, fix, pod.position(*path), str(pod))
        self.remedy = remedy
