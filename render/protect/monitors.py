"""Scrapers follow the port: ServiceMonitors, PodMonitors and `prometheus.io` annotations."""

from __future__ import annotations

from render.fields import Map, clone, ensure_map, mapping, maps, string
from render.kube import names
from render.kube.document import Document
from render.protect import rbac, tls
from render.protect.move import Move
from render.wiring import Scrape, has_credentials
from render.wiring.pods import TOKEN_FOLDER

_OWN_LABEL = "manifest-render/service"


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
    if scrape in move.scrapes:
        _follow_port(move, scrape)
    if str(endpoint.get("scheme")).lower() != "https":
        endpoint["scheme"] = "https"
    endpoint.pop("basicAuth", None)
    if not has_credentials(endpoint):
        endpoint.update(_credentials(move, document, reader_role))
    settings = tls.scraper_settings(move, document.kind, move.wiring.namespace_of(document))
    scraped = move.run.scrapes_of(endpoint)
    if any(_holder(each) is not _holder(scrape) for each in scraped):  # It cannot expect several certificates' names.
        settings = {"insecureSkipVerify": True}
    current = mapping(endpoint, "tlsConfig")
    if "serverName" in settings or not (move.adopted and current):
        client_side = {key: value for key, value in current.items() if key.startswith(("cert", "key"))}
        endpoint["tlsConfig"] = {**client_side, **settings}
    if endpoint != before:
        move.edit("scrapes the proxy, over HTTPS and with a token", document)


def _holder(scrape: Scrape) -> object:
    return scrape.route.service if scrape.route else scrape.pod


def _follow_port(move: Move, scrape: Scrape) -> None:
    """An endpoint that names a Service's port keeps it. One that names the pod's own now names the proxy's."""
    endpoint = scrape.endpoint
    for key in () if scrape.route and endpoint.get("port") else ("port", "portNumber", "targetPort"):
        if isinstance(endpoint.get(key), str) and move.port_name:
            endpoint[key] = move.port_name
        elif endpoint.get(key):
            del endpoint[key]
            endpoint["portNumber" if key == "port" else key] = move.listen_port
    for rule in maps(endpoint, "relabelings"):
        host, _, port = string(rule, "replacement").rpartition(":")
        if rule.get("targetLabel") == "__address__" and port in map(str, move.plain_ports):
            rule["replacement"] = f"{host}:{move.listen_port}"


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
        **({} if move.metrics_path == "/metrics" else {"path": move.metrics_path}),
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
    others = {each.port for each in move.pod.listeners if not each.container.is_proxy} & move.pod.metrics_ports()
    wanted = {"prometheus.io/port": str(move.listen_port), "prometheus.io/scheme": "https"}
    for document, notes in move.annotated:
        if not str(notes.get("prometheus.io/port")).isdigit() and others - {move.port}:
            move.note(f"the annotations of {document} cover other ports too, so they still say plain HTTP")
        elif not wanted.items() <= notes.items():
            move.edit(f"its scrape annotations now name port {move.listen_port} and https", document)
            move.note("a scraper that follows the annotations must send a token and accept the proxy's certificate")
            notes.update(wanted)
