"""Auditing a running cluster: what really answers."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from render.fields import Map
from render.jobs.audit import Ways
from render.jobs.criteria import Criteria
from render.jobs.endpoints import Audit, Endpoint, Evidence, Rows
from render.live import asking, routes, targets, verdicts
from render.live.asking import Progress, Target
from render.live.cluster import connect
from render.live.routes import Answer
from render.live.workloads import Running, take_inventory
from render.options.sections import Composed
from render.protect.plan import PortPlan
from render.protect.settings import Protect
from render.wiring import Pod, Wiring
from render.yamlio.writer import dump


def audit(
    config: Composed, context: str, is_direct: bool, note: Callable[[str], None], progress: Progress | None = None
) -> Audit:
    criteria, found = Criteria.of(config), Audit()
    with connect(context) as cluster:
        inventory = take_inventory(cluster, criteria.namespace, found.notes.append)
        wiring = Wiring(inventory.documents, apps=criteria.apps, waivers=criteria.waivers)
        running = {
            pod: inventory.running[document] for pod, document in zip(wiring.pods, inventory.running, strict=True)
        }
        route = routes.Direct() if is_direct else routes.ThroughTheServer(cluster)
        answers: dict[Running, dict[int, Answer]] = defaultdict(dict)
        for target, answer in asking.ask_all(route, list(_targets(wiring, running)), progress).items():
            answers[target.pod][target.port] = answer

    judged = [(pod, verdict) for pod in wiring.pods for verdict in verdicts.judge(wiring, pod, answers[running[pod]])]
    opened = [(pod, each.port) for pod, each in judged if each.state == "open" and each.port]
    unshown = {
        (pod, port): _entry(pod, port)
        for pod, port in opened
        if port not in targets.known_ports(wiring, pod) and not wiring.exposure(pod, port).is_waived
    }
    ways = Ways(wiring, config, list(unshown.values())) if opened else None

    rows = Rows(wiring)
    for pod, (port, state, why, answer) in judged:
        app = pod.server_of(port) if port else None
        if port and state == "open" and not wiring.exposure(pod, port).is_admitted:
            doubt = "they are not enforced" if is_direct else "this route may go past them; see what --direct finds"
            why += f"; its NetworkPolicies admit nobody to it, so {doubt}"
        elif ways and port and state == "open" and (how := ways.how(pod, port)):
            why += f"; no object shows it, so name it and then {how}" if (pod, port) in unshown else f"; {how}"
        evidence = Evidence(cluster.name, answer.time, route.name, answer.url, answer.status)
        rows.add(pod, app.name if app else "", port, state, why, evidence)
    rows.add_to(found, wiring.pods, lambda pod: _nothing_found(wiring, pod))
    for text in found.notes:
        note(text)
    for name in inventory.denied:
        why = "this account may not list its pods" if name else "this account may not list the other namespaces"
        found.endpoints.append(Endpoint("Namespace", "", name or "*", "", None, "unknown", why))
    found.positions = {}
    found.config = _config(unshown, ways) if ways and unshown else ""
    return found


def _targets(wiring: Wiring, running: dict[Pod, Running]) -> Iterator[Target]:
    for pod in wiring.pods:
        known = targets.known_ports(wiring, pod)
        unclosed = {each.port for each in wiring.metrics_of(pod) if each.scope != "loopback"}
        for port, paths in targets.paths_by_port(wiring, pod).items():
            yield Target(running[pod], port, tuple(paths), port in known, port in unclosed)


def _nothing_found(wiring: Wiring, pod: Pod) -> str:
    tried, skipped = (", ".join(map(str, each(wiring, pod))) for each in (targets.paths_by_port, targets.left_alone))
    return (f"no metrics on {tried}" if tried else "it shows no port to ask") + f"; not asked: {skipped}" * bool(
        skipped
    )


def _entry(pod: Pod, port: int) -> Protect:
    return Protect(workload=f"{pod.kind}/{pod.known_as}", namespace=pod.namespace, port=port)


def _config(unshown: dict[tuple[Pod, int], Protect], ways: Ways) -> str:
    """An entry that `inject` would refuse is commented out, so that the rest can be pasted as it is."""
    texts: dict[str, str] = {}
    for place, entry in unshown.items():
        verdict = ways.verdicts.get(place)
        given: Map = entry.given()
        if not isinstance(verdict, PortPlan):
            why = " ".join(ways.how(*place).split())
            texts[str(given)] = "".join(f"# {line}\n" for line in (why, *dump([given]).splitlines()))
        elif verdict.closing.way == "policy":
            why = " ".join(verdict.closing.obstacle.split())
            advice = f"# {why}. If the app has an option for its address, give that instead.\n"
            advice += f"# Write it as `bindArg: --FLAG=127.0.0.1:{entry.port}`.\n"
            texts[str(given)] = advice + dump([{**given, "networkPolicy": True}])
        else:
            texts[str(given)] = dump([given])
    return "protect:\n" + "".join(texts.values())
