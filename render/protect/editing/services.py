"""The Service in front of the proxy: an existing one that follows the port, or a new one."""

import re

from render.protect.editing.editor import Editor
from render.protect.plan import PortPlan
from render.wiring import Route


def lead_to_proxy(editor: Editor, plan: PortPlan) -> Route:
    """Returns the port of a Service by which the proxy is known."""
    for route in plan.port.callers.routes:
        entry, document = route.entry, route.service.document
        if route.target != plan.target:
            editor.log(document, f"port {entry.get('name') or entry.get('port')} now targets the proxy")
            entry["targetPort"] = plan.target
        if entry.get("appProtocol") not in (None, "https"):
            editor.log(document, f"port {entry.get('name') or entry.get('port')} is now https")
            entry["appProtocol"] = "https"
    for route in editor.wiring.routes[plan.port.pod]:
        leads_there = route.port == plan.sidecar.port and route.protocol == "TCP"
        is_ours = route.service.document not in editor.wiring.existing
        if leads_there and is_ours and plan.port.settings.service_name in ("", route.service.document.name):
            return route
    return _create(editor, plan)


def note_tests(editor: Editor, plans: list[PortPlan]) -> None:
    """A chart's test is no reason to leave a port open, but it will fail."""
    for test in (pod for pod in editor.wiring.own_pods if "test" in pod.document.identity.hook):
        for route in (route for plan in plans for route in plan.port.callers.routes):
            address = rf"{re.escape(route.service.document.name)}[\w.-]*:{route.entry.get('port')}\b"
            if re.search(address, str(test.spec)):
                editor.note(
                    test, f"it calls {route.service.document} with no token, so `helm test` will fail; patch it"
                )


def _create(editor: Editor, plan: PortPlan) -> Route:
    pod, number = plan.port.pod, plan.sidecar.port
    name = plan.port.settings.service_name or editor.free_name(pod, "Service", "metrics")
    labels = editor.own_labels(pod)
    port = {"name": "https", "port": number, "protocol": "TCP", "targetPort": number}
    spec = {"selector": labels, "ports": [port], "ipFamilyPolicy": "PreferDualStack"}
    editor.create(pod, "v1", "Service", name, {"spec": spec}, labels=dict(labels))
    return Route(editor.wiring.services[-1], 0, port, pod)
