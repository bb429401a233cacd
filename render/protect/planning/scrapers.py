"""What scrapers need to get through the proxy: relabelings that follow the port, and the right to read it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from render import settings
from render.errors import RenderError
from render.fields import Map, mapping, maps, string, strings
from render.kube import ignition
from render.kube.document import Document
from render.protect.plan import CannotProtect, Port, Relabeling, Sidecar
from render.protect.settings import ResourceAttributes
from render.wiring import Scrape, Wiring, has_credentials
from render.wiring.containers import Container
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


def access_rule(wiring: Wiring, port: Port, listen_port: int) -> Map | None:
    scrapes = scrapes_of(wiring, port, listen_port)
    attributes = port.settings.resource_attributes
    if not attributes and port.adopted and port.adopted.flag("config-file"):
        config = _config_of(wiring, port, port.adopted)
        given = mapping(config, "authorization", "resourceAttributes")
        is_known = config is not None and "{{" not in str(given) and (not given or "resource" in given)
        if not is_known:
            _require_no_new_scraper(port, port.adopted, scrapes)
            return None
        if given:
            keys = ResourceAttributes.__struct_encode_fields__
            attributes = settings.convert({key: string(given, key) for key in keys}, ResourceAttributes)
    if attributes:
        resource = "/".join(filter(None, (attributes.resource, attributes.subresource)))
        named = {"resourceNames": [attributes.name]} if attributes.name else {}
        return {"apiGroups": [attributes.api_group], "resources": [resource], **named, "verbs": ["get"]}
    paths = {"/metrics", port.path, *(string(each.endpoint, "path") for each in scrapes)} - {""}
    return {"nonResourceURLs": sorted({"/" + path.removeprefix("/") for path in paths}), "verbs": ["get"]}


def _require_no_new_scraper(port: Port, proxy: Container, scrapes: list[Scrape]) -> None:
    lacking = any(
        each in port.callers.scrapes or not has_credentials(each.endpoint, port.takes_certificates) for each in scrapes
    )
    if (lacking or (port.settings.monitor and not scrapes)) and port.settings.scraper != "prometheus":
        cause = f"a scraper must be granted what the config file of {proxy.name} asks, and the files do not show that"
        fix = "add its ConfigMap to the input, give `resourceAttributes`, or say `scraper: prometheus`"
        raise CannotProtect(port.pod, cause, fix, *proxy.path, scraper="prometheus")


def _config_of(wiring: Wiring, port: Port, proxy: Container) -> Map | None:
    """An existing proxy's config file, if the input has it."""
    path, pod = proxy.flag("config-file"), port.pod
    volume = next((each for each in maps(pod.spec, "volumes") if each.get("name") == proxy.volume_of(path)), {})
    mount = next((each for each in maps(proxy.data, "volumeMounts") if each.get("mountPath") == path), {})
    file = string(mount, "subPath") or posixpath.basename(path)
    for kind, field, name_key in (("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")):
        key = next((string(item, "key") for item in maps(volume, field, "items") if item.get("path") == file), file)
        found = wiring.find(kind, string(volume, field, name_key), pod.namespace)
        if found and (text := _text_of(found, key)):
            try:
                config, _ = settings.load(text, "")
            except RenderError:
                return None
            return config
    return None


def _text_of(document: Document, key: str) -> str:
    if document.kind == "ConfigMap":
        return string(document.data, "data", key)
    decoded = ignition.decode("data:;base64," + string(document.data, "data", key))
    return string(document.data, "stringData", key) or decoded or ""
