"""The pods that the API server itself calls."""

from collections import defaultdict

from render.kube.document import Document
from render.kube.selectors import may_share_namespace
from render.wiring.model import Wiring
from render.wiring.pods import Pod

# The API server calls these kinds' Services.
_CALLED_BY_THE_SERVER = (
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
    "APIService",
    "CustomResourceDefinition",
)


def called_by_the_server(wiring: Wiring) -> dict[Pod, dict[int, Document]]:
    """For each, its ports, and the object that asks for the call."""
    calls = defaultdict(list)
    for reference in wiring.references(*_CALLED_BY_THE_SERVER):
        if reference.rule.use == "calls":
            calls[reference.name].append(reference)
    called: dict[Pod, dict[int, Document]] = defaultdict(dict)
    for pod, routes in wiring.routes.items():
        for route in routes:
            for reference in calls.get(route.service.document.name, ()):
                is_its_service = may_share_namespace(wiring.namespace_meant(reference), route.service.namespace)
                if is_its_service and route.port and reference.port == route.entry.get("port"):
                    called[pod].setdefault(route.port, reference.document)
    return called
