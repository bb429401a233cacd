"""The `keep` and `drop` rules by which a monitor picks its targets."""

import re

from render.fields import Map, maps, string, strings
from render.kube.selectors import label_text
from render.wiring.containers import Listener
from render.wiring.pods import Pod

_CONTAINER = "__meta_kubernetes_pod_container_"
_POD_LABEL = "__meta_kubernetes_pod_label_"
_ADDRESS = "192.0.2.1"  # Stands for any pod's.


def target_labels(pod: Pod, container: str, image: str, port: int, port_name: str) -> dict[str, str]:
    """The labels that Prometheus gives a target for its pod, its container and its port."""
    return {
        **{_POD_LABEL + re.sub(r"\W", "_", key): label_text(value) for key, value in pod.labels.items()},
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


def may_scrape(endpoint: Map, pod: Pod, listener: Listener) -> bool:
    container = listener.container
    labels = target_labels(pod, container.name, string(container.data, "image"), listener.port, listener.name)
    return all(lets_pass(rule, labels) is not False for rule in maps(endpoint, "relabelings"))
