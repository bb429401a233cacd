"""Signs of metrics that the files cannot settle. `audit` calls each `unknown`, so that silence is never "clean"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from render.fields import dig, everything
from render.kube.document import Document
from render.kube.kinds import is_built_in
from render.kube.options import Option, normalise
from render.kube.workloads import controller_of, templates
from render.wiring import mounted
from render.wiring.binds import address_in, role_of
from render.wiring.containers import METRICS_NAME, Container, port_number
from render.wiring.links import Service
from render.wiring.model import Wiring
from render.wiring.pods import Pod, target_of
from render.wiring.sockets import OFF

# Resources whose operators make pods that serve metrics, and their ports where those are fixed.
_MAKES_PODS: dict[str, dict[str, tuple[int, ...]]] = {
    "monitoring.coreos.com": {
        "Prometheus": (9090, 8080),
        "PrometheusAgent": (9090, 8080),
        "Alertmanager": (9093, 8080),
        "ThanosRuler": (10902,),
    },
    "operator.victoriametrics.com": {
        "VMSingle": (),
        "VMCluster": (),
        "VMAgent": (8429,),
        "VMAlert": (8080,),
        "VMAlertmanager": (9093,),
        "VMAuth": (8427,),
    },
    "kafka.strimzi.io": dict.fromkeys(("Kafka", "KafkaConnect", "KafkaMirrorMaker2"), (9404,)),
    "postgresql.cnpg.io": {"Cluster": (9187,), "Pooler": (9127,)},
    "postgres-operator.crunchydata.com": {"PostgresCluster": (9187,)},
    "acid.zalan.do": {"postgresql": (8008,)},
    "rabbitmq.com": {"RabbitmqCluster": (15692,)},
    "grafana.integreatly.org": {"Grafana": (3000,)},
    "opentelemetry.io": {"OpenTelemetryCollector": (8888,)},
    "argoproj.io": {"ArgoCD": (), "EventBus": (), "EventSource": (7777,), "Sensor": (7777,)},
    "k8s.mariadb.com": {"MariaDB": ()},
    "pxc.percona.com": {"PerconaXtraDBCluster": ()},
    "psmdb.percona.com": {"PerconaServerMongoDB": ()},
    "ps.percona.com": {"PerconaServerMySQL": ()},
    "pgv2.percona.com": {"PerconaPGCluster": ()},
    "databases.spotahome.com": {"RedisFailover": ()},
    "redis.redis.opstreelabs.in": dict.fromkeys(("Redis", "RedisCluster", "RedisReplication"), ()),
    "clickhouse.altinity.com": {"ClickHouseInstallation": ()},
    "jaegertracing.io": {"Jaeger": ()},
    "loki.grafana.com": {"LokiStack": ()},
    "ceph.rook.io": {"CephCluster": (9283,)},
    "install.istio.io": {"IstioOperator": ()},
}
# Resources that stand for a whole release, whose manifests are elsewhere.
_INSTALLS = {
    "helm.toolkit.fluxcd.io": ("HelmRelease",),
    "kustomize.toolkit.fluxcd.io": ("Kustomization",),
    "argoproj.io": ("Application", "ApplicationSet"),
    "helm.cattle.io": ("HelmChart",),
    "operators.coreos.com": ("Subscription",),
}

_TURNS_METRICS_ON = re.compile(
    r"(?:.*-)?(?:(?:enable|expose|with)-(?:prometheus-)?(?:metrics|prometheus)|(?:metrics|prometheus)-enabled?)"
    r"|metrics|prometheus"
)
_FLAGS_OF_A_MANAGER = {"leader-elect", "enable-leader-election", "health-probe-bind-address"}
_MANAGER_PORT = 8080
_USUALLY_HAS_METRICS = re.compile(r"(?:^|[-_])(operator|controller|exporter)$")


class Doubt(NamedTuple):
    on: Document | Pod
    reason: str
    port: int | None = None
    container: str = ""


def doubts(wiring: Wiring) -> Iterator[Doubt]:
    for pod in wiring.own_pods:
        if pod.kind not in ("Job", "CronJob") and not pod.document.identity.hook:
            for app in pod.apps:
                yield from _in_a_container(wiring, pod, app)
    yield from _without_pods(wiring)
    have_their_pods = {_owner_of(pod.document) for pod in wiring.own_pods}
    for document in wiring.documents:
        if document.kind in _INSTALLS.get(document.group, ()):
            yield Doubt(document, "it installs manifests that are not in the input")
        ports = _MAKES_PODS.get(document.group, {}).get(document.kind, () if _seems_to_make_pods(document) else None)
        if ports is not None and (document.kind, document.namespace, document.name) not in have_their_pods:
            is_local = dig(document.data, "spec", "listenLocal") is True
            reason = "its operator makes pods that are not in the input"
            yield from (Doubt(document, reason, port) for port in (ports if ports and not is_local else [None]))


def _seems_to_make_pods(document: Document) -> bool:
    """For a custom resource that the table lacks: it turns metrics on, or says how many of an image to run."""
    if is_built_in(document.group) or any(templates(document)):
        return False
    has_image = has_count = False
    for holder, key in everything(document.data.get("spec")):
        name, value = normalise(str(key)), holder[key]
        is_on = value is True or dig(value, "enabled") is True
        if is_on and re.search(r"(?:^|-)(?:metrics|exporter|monitoring|prometheus)(?:-enabled?)?$", name):
            return True
        has_image |= name.endswith(("image", "image-name")) and bool(value)
        has_count |= name in ("replicas", "size", "cluster-size", "instances") and type(value) is int
    return has_image and has_count


def _owner_of(document: Document) -> tuple[object, str, object]:
    owner = controller_of(document)
    return owner.get("kind"), document.namespace, owner.get("name")


def _without_pods(wiring: Wiring) -> Iterator[Doubt]:
    """Services and monitors that lead to metrics, and to no pod in the input."""
    scraped: dict[Service, list[tuple[Document, object]]] = {}
    for monitor in wiring.monitors:
        if monitor.document in wiring.existing:
            continue
        for service in monitor.services:
            scraped.setdefault(service, []).extend(
                (monitor.document, each.get("port")) for _, each in monitor.endpoints
            )
        if not monitor.services and not monitor.pods:
            yield Doubt(monitor.document, "what it scrapes is not in the input")
    for service in wiring.services:
        document = service.document
        if service.pods or dig(document.data, "spec", "type") == "ExternalName":
            continue
        if document in wiring.existing and service not in scraped:
            continue
        for _, entry in service.ports:
            if sign := _sign_of_metrics(service, entry, scraped.get(service, [])):
                number = port_number(target_of(entry)) or port_number(entry.get("port"))
                yield Doubt(document, f"{sign}, and its pods are not in the input", number)


def _sign_of_metrics(service: Service, entry: dict[str, object], scrapes: list[tuple[Document, object]]) -> str:
    notes = service.document.annotations
    for monitor, port in scrapes:
        if port in (None, entry.get("name")):
            return f"{monitor} scrapes it"
    if METRICS_NAME.search(str(entry.get("name") or "")) or (
        len(service.ports) == 1 and "-metrics" in service.document.name
    ):
        return "it is named for metrics"
    is_meant = str(notes.get("prometheus.io/port")) in ("None", str(entry.get("port")), str(target_of(entry)))
    return (
        "it is annotated to be scraped" if is_meant and str(notes.get("prometheus.io/scrape")).lower() == "true" else ""
    )


def _in_a_container(wiring: Wiring, pod: Pod, app: Container) -> Iterator[Doubt]:
    listed = wiring.metrics_of(pod)
    has_a_port = any(each.app in (app, None) for each in listed)
    in_files = list(_in_files(wiring, pod, app))
    for setting, port in in_files:
        if port and all(each.port != port for each in listed):
            yield Doubt(pod, f"{setting} gives metrics an address", port, app.name)
            has_a_port = True
    if app.app and not app.doubt:
        for socket in app.sockets:
            if socket.is_on and socket.row.optional and not has_a_port:
                yield Doubt(pod, f"a config file decides whether {app.app.name} serves them", socket.port, app.name)
        return
    is_turned_off = any(bind.role.metrics and bind.port == 0 for bind in app.binds) or any(
        _TURNS_METRICS_ON.fullmatch(each.key) and (each.value or "").lower() == "false" for each in app.options
    )
    if has_a_port or is_turned_off:
        return
    if option := next(filter(_turns_metrics_on, app.options), None):
        yield Doubt(pod, f"{option.name} turns metrics on, and nothing shows their port", None, app.name)
    elif in_files:
        yield Doubt(pod, f"{in_files[0][0]} turns metrics on, and nothing shows their port", None, app.name)
    elif not _FLAGS_OF_A_MANAGER.isdisjoint(app.flags) or dig(app.data, "command", 0) == "/manager":
        reason = f"it is a controller with no metrics flag, and many of those listen on :{_MANAGER_PORT}"
        yield Doubt(pod, reason, _MANAGER_PORT, app.name)
    elif app.image and (kind := _USUALLY_HAS_METRICS.search(app.image.name)):
        # A name alone is too little. It must also listen, or have rights in the cluster.
        is_at_work = any(each.container is app for each in pod.listeners) or wiring.access.grants_of(pod.subject)
        if is_at_work:
            yield Doubt(pod, f"most {kind[1]}s serve metrics, and nothing shows this one's port", None, app.name)


def _turns_metrics_on(option: Option) -> bool:
    role = role_of(option.key)
    if role and role.metrics and option.value is None:  # Its value is in a Secret, say.
        return True
    return bool(_TURNS_METRICS_ON.fullmatch(option.key)) and (option.value or "true").lower() not in OFF


def _in_files(wiring: Wiring, pod: Pod, app: Container) -> Iterator[tuple[mounted.FileSetting, int | None]]:
    """The settings that turn metrics on, or give them a port."""
    for setting in mounted.settings_of(wiring, pod, app, "(?i)metrics|prometheus|telemetry"):
        role, text = mounted.role_of_setting(setting), setting.value.text
        address = address_in(text)
        if role and role.metrics and address and mounted.is_own(address.host) and address.host != "localhost":
            yield setting, address.port
        elif role and role.metrics and role.part == "port" and re.fullmatch("[1-9][0-9]{1,4}", text):
            yield setting, int(text)
        elif text.lower() == "true" and _TURNS_METRICS_ON.fullmatch("-".join(setting.names[-2:])):
            yield setting, None
