"""The app's own container: its address, its declared port and its probes."""

from collections import defaultdict

from render.fields import Map, dig, maps
from render.kube import config_files, options
from render.kube.config_files import ConfigValue
from render.kube.document import Document
from render.protect.editing.editor import Editor
from render.protect.editing.sidecar import ProxyContainer
from render.protect.plan import Closing, PortPlan
from render.protect.planning.sidecar import declared_entry
from render.wiring import Pod
from render.wiring.containers import Container, as_pattern, port_number

_PASSED_TO_THE_PROXY = ("name", "hostPort", "hostIP")


def close(editor: Editor, plan: PortPlan) -> Map:
    """Returns the app's entry under `ports`, as it was."""
    pod, app, closing = plan.port.pod, plan.port.app, plan.closing
    declared = dict(declared_entry(plan.port))
    if app:
        _rebind(editor, pod, app, closing)
    for note in closing.notes:
        editor.note(pod, note)
    _undeclare(editor, plan)
    return declared


def _rebind(editor: Editor, pod: Pod, app: Container, closing: Closing) -> None:
    if closing.cmd and not options.words(app.data):
        editor.log(pod.document, f"{app.name}: spelt out the image's CMD, which `args` replaces")
        app.data["args"] = list(closing.cmd)
    for setting in closing.settings:
        before = options.named(app.data, setting.name)
        if options.apply(app.data, setting):
            old = before[setting.occurrence or 0] if before else None
            what = f"{old} -> {setting.value or 'true'}" if old and old.value else f"set {setting}"
            editor.log(pod.document, f"{app.name}: {what}")


def rewrite_files(editor: Editor, plans: list[PortPlan]) -> None:
    """All at once, since several ports or workloads may have their addresses in one file."""
    by_file: dict[tuple[Document, str], dict[ConfigValue, str]] = defaultdict(dict)
    for setting, text in (change for plan in plans for change in plan.closing.in_files):
        if setting.value not in by_file[setting.config_map, setting.file]:
            editor.log(setting.config_map, f"{setting}: {setting.value.text} -> {text}")
        by_file[setting.config_map, setting.file][setting.value] = text
    for (config_map, file), changes in by_file.items():
        config_map.data["data"][file] = config_files.replaced(config_map.data["data"][file], changes)


def _undeclare(editor: Editor, plan: PortPlan) -> None:
    """A port on loopback leaves `ports`, or discovery would try it. One that still listens only gives up its name."""
    pod = plan.port.pod
    for container in pod.apps:
        tcp = (each for each in maps(container.data, "ports") if each.get("protocol") in (None, "TCP"))
        plain = [each for each in tcp if port_number(each.get("containerPort")) in plan.port.plain]
        if plain and plan.closing.way == "loopback":
            editor.log(pod.document, f"{container.name}: no longer declares port {plain[0]['containerPort']}")
            container.data["ports"] = [each for each in container.data["ports"] if each not in plain]
            if not container.data["ports"]:
                del container.data["ports"]
            continue
        is_followed = (
            not plan.port.adopted
            or plan.port.callers.routes
            or plan.port.callers.scrapes
            or plan.closing.way == "policy"
        )
        keys = ("name",) if pod.host_network or plan.port.adopted else _PASSED_TO_THE_PROXY
        if not is_followed:
            continue
        for entry in plain:
            if present := entry.keys() & keys:
                for key in present:
                    del entry[key]
                editor.log(pod.document, f"{container.name}: no longer names port {entry['containerPort']}")


def redirect_probes(editor: Editor, plan: PortPlan, proxy: ProxyContainer) -> None:
    exempt = plan.port.adopted.values("ignore-paths") if plan.port.adopted else []
    added = []
    for handler, fields, open_path in plan.closing.probes:
        if open_path:
            fields = {**fields, "port": plan.sidecar.port, "scheme": "HTTPS"}
            if not (plan.port.adopted and plan.port.adopted.exempts(open_path)):
                added.append(as_pattern(open_path))
        if fields.items() <= handler.data.items():
            continue
        where = f"{fields['host']}:{fields['port']}" if "host" in fields else f"port {fields['port']}"
        if open_path:
            where += ", through the proxy"
        if open_path and handler.how == "tcpSocket":
            probe = dig(handler.container.data, *handler.path[:-1])
            probe["httpGet"] = probe.pop("tcpSocket")
            where += f", and asks for {open_path} so that it still tests the app"
        elif "path" in fields:
            where += f", and asks for {open_path} in place of the metrics"
        verb = "now goes to" if plan.closing.way == "loopback" else "now gives the number of"
        handler.data.update(fields)
        editor.log(plan.port.pod.document, f"{handler.container.name}: {handler.name} {verb} {where}")
    if added:
        proxy.set_flag("--ignore-paths", ",".join(dict.fromkeys(exempt + added)))
