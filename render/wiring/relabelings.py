"""The `keep` and `drop` rules by which a monitor picks its targets."""

from __future__ import annotations

import re

from render.fields import Map, maps, string, strings
from render.wiring.containers import Listener

_CONTAINER = "__meta_kubernetes_pod_container_"
_ADDRESS = "192.0.2.1"  # Stands for any pod's.


def target_labels(container: str, image: str, port: int, port_name: str) -> dict[str, str]:
    """The labels that Prometheus gives a target for its container and its port."""
    return {
        f"{_CONTAINER}name": container,
        f"{_CONTAINER}image": image,
        f"{_CONTAINER}port_number": str(port),
        f"{_CONTAINER}port_name": port_name,
        "__address__": f"{_ADDRESS}:{port}",
    }


def subject(rule: Map, labels: dict[str, str]) -> str | None:
    """The text that a rule tests. None if it depends on other labels."""
    sources = strings(rule, "sourceLabels")
    if not sources or not all(label in labels for label in sources):
        return None
    return (string(rule, "separator") or ";").join(labels[label] for label in sources)


def lets_pass(rule: Map, labels: dict[str, str]) -> bool | None:
    """None if that cannot be told."""
    action, text = string(rule, "action").lower(), subject(rule, labels)
    if action not in ("keep", "drop") or text is None:
        return None
    try:
        matches = re.fullmatch(string(rule, "regex") or "(.*)", text) is not None
    except re.error:  # Go's syntax is not quite Python's.
        return None
    return matches if action == "keep" else not matches


def may_scrape(endpoint: Map, listener: Listener) -> bool:
    container = listener.container
    labels = target_labels(container.name, string(container.data, "image"), listener.port, listener.name)
    return all(lets_pass(rule, labels) is not False for rule in maps(endpoint, "relabelings"))
