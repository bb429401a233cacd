"""Scrapers follow the port: ServiceMonitors, PodMonitors and `prometheus.io` annotations."""

from __future__ import annotations

from render import names
from render.checks.proxies import TOKEN_FOLDER
from render.document import Document
from render.fields import Map, clone, ensure_map, mapping
from render.protect import rbac, tls
from render.protect.move import Move
from render.wiring import Scrape, has_credentials
from render.wiring.pods import METRICS_NAME, known_namespace

_OWN_LABEL = "manifest-render/service"
_SCRAPE, _PORT, _SCHEME = (f"prometheus.io/{key}" for key in ("scrape", "port", "scheme"))


def refuse_shared(move: Move) -> None:
    """An endpoint can switch to HTTPS only if all that it scrapes does."""
    for scrape in move.scrapes:
        for other in move.run.scrapes_of(scrape.endpoint):
            pod = other.pod
            moving = any(other in each.scrapes for each in move.run.moves.get(pod, ()))
            if not moving and other.port and not pod.proxy_on(other.port):
                raise move.refuse(
                    f"{scrape.monitor.document} scrapes {pod} through the same endpoint, which must become HTTPS",
                    f"protect that too (--protect {pod.name}:{other.port}), or give each its own monitor",
                )


def follow(move: Move, reader_role: str) -> None:
    scrapes = [each for each in move.wiring.scrapes[move.pod] if each in move.scrapes or each.port == move.listen_port]
    for scrape in scrapes:
        _secure(move, scrape, reader_role)
    if move.entry.monitor and not scrapes:
        _create(move)
    _follow_annotations(move)


def _secure(move: Move, scrape: Scrape, reader_role: str) -> None:
    document, endpoint = scrape.monitor.document, scrape.endpoint
    before = clone(endpoint)
    if scrape in move.scrapes and (scrape.route is None or not endpoint.get("port")):
        for key in ("port", "portNumber", "targetPort"):
            if endpoint.get(key):
                numeric = key == "portNumber" or not (move.port_name and isinstance(endpoint[key], str))
                del endpoint[key]
                endpoint["portNumber" if numeric and key == "port" else key] = (
                    move.listen_port if numeric else move.port_name
                )
    if str(endpoint.get("scheme")).lower() != "https":
        endpoint["scheme"] = "https"
    endpoint.pop("basicAuth", None)
    if not has_credentials(endpoint):
        endpoint.update(_credentials(move, document, reader_role))
    if scrape in move.scrapes or move.certificate or not endpoint.get("tlsConfig"):
        settings = tls.scraper_settings(move, document.kind, known_namespace(document))
        # One endpoint cannot expect the names of several Services' certificates.
        if len({each.route.service if each.route else each.pod for each in move.run.scrapes_of(endpoint)}) > 1:
            settings = {"insecureSkipVerify": True}
        current = mapping(endpoint, "tlsConfig")
        if "serverName" in settings or not (move.adopted and current):
            endpoint["tlsConfig"] = {
                **{key: current[key] for key in current if key.startswith(("cert", "key"))},
                **settings,
            }
    if endpoint != before:
        move.edit("scrapes the proxy, over HTTPS and with a token", document)


def _credentials(move: Move, monitor: Document, reader_role: str) -> Map:
    if monitor.kind == "ServiceMonitor":
        return {"bearerTokenFile": f"{TOKEN_FOLDER}/token"}
    # A PodMonitor cannot use Prometheus's own token, so it gets an account that can only read metrics.
    namespace = monitor.namespace
    account = names.free(
        move.base_name,
        "scraper",
        lambda name: any(move.wiring.find(kind, name, namespace) for kind in ("ServiceAccount", "Secret")),
    )
    move.create("v1", "ServiceAccount", account, {}, namespace=namespace)
    annotations = {"kubernetes.io/service-account.name": account}
    move.create(
        "v1",
        "Secret",
        account,
        {"type": "kubernetes.io/service-account-token"},
        namespace=namespace,
        annotations=annotations,
    )
    rbac.bind(move, reader_role, account, "scraper", namespace)
    return {"authorization": {"type": "Bearer", "credentials": {"name": account, "key": "token"}}}


def _create(move: Move) -> None:
    assert move.service
    service, port = move.service.service, move.service.entry
    labels = dict(service.labels)
    if not labels or move.wiring.service_index.select({"matchLabels": labels}, service.namespace) != [service]:
        labels = {_OWN_LABEL: service.document.name}
        move.edit("labelled for its ServiceMonitor", service.document)
        service.labels = ensure_map(service.document.data, "metadata", "labels")
        service.labels.update(labels)
        move.wiring.service_index.add_label(service, _OWN_LABEL, service.document.name)
    if not port.get("name"):
        move.edit("named its port for its ServiceMonitor", service.document)
        port["name"] = "https"
    endpoint = {
        "port": port["name"],
        "scheme": "https",
        "bearerTokenFile": f"{TOKEN_FOLDER}/token",
        "tlsConfig": tls.scraper_settings(move, "ServiceMonitor", service.namespace),
    }
    spec = {"selector": {"matchLabels": labels}, "endpoints": [endpoint]}
    move.create(
        "monitoring.coreos.com/v1",
        "ServiceMonitor",
        move.free_name("ServiceMonitor", "metrics"),
        {"spec": spec},
        labels=dict(labels),
    )


def _follow_annotations(move: Move) -> None:
    """Prometheus's usual rules put the annotated port on the pod's address, for a Service's annotation too."""
    pod = move.pod
    only_metrics = not any(METRICS_NAME.search(each.name) and not each.is_proxy for each in pod.listeners)
    holders = [(pod.document, mapping(pod.template, "metadata", "annotations"), "")]
    for route in move.routes:
        holders.append((route.service.document, route.service.document.annotations, str(route.entry.get("port"))))
    wanted = {_PORT: str(move.listen_port), _SCHEME: "https"}
    for document, notes, own_port in holders:
        port = str(notes.get(_PORT, "unset"))
        unnumbered = not port.isdigit() and str(notes.get(_SCRAPE)).lower() == "true" and only_metrics
        if (unnumbered or port in (own_port, *map(str, move.plain_ports))) and not wanted.items() <= notes.items():
            move.edit(f"its scrape annotations now name port {move.listen_port} and https", document)
            notes.update(wanted)
