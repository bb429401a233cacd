"""The order in which ports are planned: each by itself, and then those that share something."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from render.protect.plan import CannotProtect, Closing, Port, PortPlan, Refusal, Request, Sidecar
from render.protect.planning import (
    closing,
    fitness,
    foreign_policies,
    free_ports,
    guard,
    locate,
    policies,
    scrapers,
    sidecar,
)
from render.protect.planning.bystanders import Bystanders
from render.protect.settings import option
from render.wiring import Pod, Wiring


def plan(wiring: Wiring, request: Request) -> tuple[list[PortPlan], list[Refusal]]:
    ports, refusals = locate.find_ports(wiring, request.entries, request.left_out)

    @contextmanager
    def refusing(*refused: Port) -> Iterator[None]:
        try:
            yield
        except CannotProtect as error:
            refusals.extend(Refusal(error, each.settings, each.pod, each.number, error.remedy) for each in refused)

    # First what can be settled for each port by itself.
    bystanders = Bystanders(wiring, ports)
    closings: dict[Port, Closing] = {}
    namespaces: dict[Port, str] = {}
    for port in ports:
        with refusing(port):
            fitness.require_fit(wiring, port)
            namespaces[port] = fitness.namespace_of(wiring, port)
            bystanders.require_none(port)
            foreign_policies.require_no_rule(wiring, port)
            chosen = closing.choose(wiring, port)
            bystanders.require_none_in_files(port, chosen)
            sidecar.require_adoptable(port, chosen)
            closings[port] = chosen

    # Then the proxies, which must agree where a Service is shared, and differ where a pod or a node is.
    rules = {port: policies.rules_admitting(wiring, port) for port in closings}
    free = free_ports.FreePorts(wiring, closings, rules)
    in_pod: dict[Pod, list[Sidecar]] = defaultdict(list)
    plans: dict[Port, PortPlan] = {}
    for group in free_ports.sharing_callers(list(closings)):
        sidecars: dict[Port, Sidecar] = {}
        with refusing(*group):
            for port, number in free.choose(group).items():
                others = free_ports.other_rules(wiring, port, rules[port])
                sidecars[port] = sidecar.describe(port, number, request.bundle(), in_pod[port.pod], others)
                in_pod[port.pod].append(sidecars[port])
            target = _common_target(sidecars)
            for port, proxy in sidecars.items():
                with refusing(port):
                    _require_free_service_name(wiring, port, proxy)
                    policies.require_a_way_in(wiring, port, proxy.port)
                    relabelings = tuple(scrapers.relabelings(port, proxy))
                    access = guard.choose(wiring, port, closings[port], proxy.port)
                    plans[port] = PortPlan(
                        port, namespaces[port], closings[port], proxy, target, rules[port], relabelings, access
                    )
    return [plans[port] for port in ports if port in plans], refusals


def _common_target(sidecars: dict[Port, Sidecar]) -> int | str:
    """By number, since the merge of an upgrade can leave the old port, of the same name, in the pod."""
    numbers, names = {each.port for each in sidecars.values()}, {each.port_name for each in sidecars.values()}
    if len(numbers) == 1:
        return numbers.pop()
    if len(names) == 1 and all(names):
        return names.pop()
    port = next(iter(sidecars))
    shared = port.callers.routes[0].service if port.callers.routes else port.callers.scrapes[0].monitor
    cause = f"the workloads behind {shared.document} would have their proxies on different ports"
    raise CannotProtect(port.pod, cause, f"give them the same {option('listenPort', 'PORT')}")


def _require_free_service_name(wiring: Wiring, port: Port, proxy: Sidecar) -> None:
    name = port.settings.service_name
    existing = wiring.find("Service", name, port.pod.namespace) if name else None
    leading = [route for route in wiring.routes[port.pod] if route in port.callers.routes or route.port == proxy.port]
    if existing and not any(route.service.document is existing for route in leading):
        fix = f"choose another {option('serviceName', 'NAME')}"
        raise CannotProtect(port.pod, f"{existing} exists and does not lead to this port", fix, serviceName=None)
