"""The scrapers of a port, and the relabelings that must follow it."""

import re
from collections.abc import Iterator

from render.fields import maps, string, strings
from render.protect.plan import CannotProtect, Port, Relabeling, Sidecar
from render.wiring import Scrape, Wiring
from render.wiring.relabelings import lets_pass, subject, target_labels


def relabelings(port: Port, sidecar: Sidecar) -> Iterator[Relabeling]:
    """A rule that keeps a target for its container or its port would drop it once the proxy has the port."""
    if not port.callers.scrapes:
        return
    app = port.app.data if port.app else {}
    port_name = next((each.name for each in port.pod.on_port(port.number)), "")
    before = target_labels(port.pod, string(app, "name"), string(app, "image"), port.number, port_name)
    after = target_labels(port.pod, sidecar.name, sidecar.image, sidecar.port, sidecar.port_name)
    for scrape in port.callers.scrapes:
        for rule in maps(scrape.endpoint, "relabelings"):
            action, sources = string(rule, "action").lower(), strings(rule, "sourceLabels")
            changed = [label for label in sources if before.get(label) != after.get(label)]
            if not changed or not action.startswith(("keep", "drop")):
                continue
            passed, passes = lets_pass(rule, before), lets_pass(rule, after)
            if passed is not None and passed == passes:
                continue
            if action == "keep" and passed and "__address__" not in sources:
                yield Relabeling(rule, _literal(subject(rule, after) or ""))
                continue
            cause = f"{scrape.monitor.document} has a `{action}` rule on {changed[0]}, which changes with the proxy"
            raise CannotProtect(port.pod, cause, "patch the rule to go by something else, such as the port's name")


def _literal(text: str) -> str:
    return re.sub(r"[.+*?()|\[\]{}^$\\]", r"\\\g<0>", text)


def scrapes_of(wiring: Wiring, port: Port, listen_port: int) -> list[Scrape]:
    """Those that are to follow the port, and those that are aimed at its proxy already."""
    return [each for each in wiring.scrapes[port.pod] if each in port.callers.scrapes or each.port == listen_port]
