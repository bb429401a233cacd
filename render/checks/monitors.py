"""The check on ServiceMonitors and PodMonitors."""

from collections.abc import Iterator
from functools import cache

from render.checks.base import Problem, error_if
from render.checks.monitor_settings import dropped
from render.checks.monitor_tls import Certificates
from render.checks.services import may
from render.errors import suggest
from render.fields import Map, dig, mapping, maps, string
from render.kube.placeholders import is_unknown
from render.kube.selectors import LabelIndex, describe_selector
from render.wiring import Monitor, Pod, Scrape, Service, Wiring, authorization, has_credentials
from render.wiring.containers import url_path
from render.wiring.nodes import MOST_RIVALS
from render.wiring.own_security import may_review, signs_in_settings


def monitor_miswired(wiring: Wiring) -> Iterator[Problem]:
    """A ServiceMonitor or PodMonitor that cannot scrape.

    It selects nothing, or names a port that is not there. Its scheme is not the port's, it lacks credentials, or its CA
    or `serverName` does not fit the certificate. Or the operator drops it: for a timeout above the interval, a broken
    relabeling, two kinds of login, or what its Prometheus forbids.

    It is only a warning where the Service or pod may be elsewhere, where a Service leads to a port that the pod does
    not show, where no role here lets its token through, and where no Prometheus in the input selects it.
    """

    @cache
    def may_appear() -> bool:
        return any(may(wiring, pod, "create", "", "services") for pod in wiring.pods)

    if not wiring.monitors:
        return
    certificates = Certificates(wiring)
    for monitor in wiring.monitors:
        yield from dropped(wiring, monitor)
        if monitor.services or monitor.pods:
            yield from _unknown_ports(monitor)
        elif not is_unknown(describe_selector(mapping(monitor.document.data, "spec", "selector"))):
            yield _selects_nothing(wiring, monitor, may_appear())
    for scrapes in wiring.scrapes.values():
        for scrape in scrapes:
            if found := _why_refused(scrape):
                yield Problem(scrape.monitor.document, *found, scrape.path, port=scrape.port)
            elif (
                (problem := _lacks_the_right(wiring, scrape) or _refused_by_the_app(wiring, scrape))
                or (problem := _leads_nowhere(wiring, scrape))
                or (_is_https(scrape.endpoint) and (problem := certificates.problem(scrape)))
            ):
                yield problem


def _is_https(endpoint: Map) -> bool:
    return string(endpoint, "scheme").lower() == "https" and not _is_unsettled(endpoint)


def _leads_nowhere(wiring: Wiring, scrape: Scrape) -> Problem | None:
    """A port need not be declared, so this is only a warning."""
    pod, port = scrape.pod, scrape.port
    if not scrape.route or not port or pod.on_port(port) or port in pod.metrics_ports():
        return None
    exposure, others = wiring.exposure(pod, port), scrape.route.service.pods[:MOST_RIVALS]
    if shown := pod.metrics_ports():
        message = f"is scraped on port {port}, but {pod} shows its metrics on {min(shown)}"
    elif exposure.socket or exposure.file_binds or any(other.on_port(port) for other in others) or _mentions(pod, port):
        return None
    else:
        message = f"is scraped on port {port}, which {pod} neither declares nor binds"
    path = ("spec", "ports", scrape.route.index)
    return Problem(
        scrape.route.service.document, message, "correct `targetPort`, or declare the port", path, "warning", port
    )


def _mentions(pod: Pod, port: int) -> bool:
    return any(str(port) in (option.value or "") for app in pod.apps for option in app.options)


def _port_names(target: Service | Pod) -> set[str]:
    if isinstance(target, Pod):
        return {listener.name for listener in target.listeners} - {""}
    return {string(entry, "name") for _, entry in target.ports} - {""}


def _selects_nothing(wiring: Wiring, monitor: Monitor, may_appear: bool) -> Problem:
    selector = mapping(monitor.document.data, "spec", "selector")
    index: LabelIndex[Service] | LabelIndex[Pod]
    what, index = (
        ("pod", wiring.pod_index) if monitor.document.kind == "PodMonitor" else ("Service", wiring.service_index)
    )
    message = f"its selector ({describe_selector(selector)}) matches no {what}"
    if any(monitor.namespaces):
        message += " in " + ", ".join(monitor.namespaces)
    if elsewhere := index.first(selector):
        fix = f"add {elsewhere.namespace} to namespaceSelector.matchNames"
        return Problem(monitor.document, f"{message}; it would match {elsewhere.document}", fix, ("spec", "selector"))
    nearby: list[Service | Pod] = [each for namespace in monitor.namespaces for each in index.near(selector, namespace)]
    ports = {string(endpoint, "port") for _, endpoint in monitor.endpoints}
    keys = mapping(selector, "matchLabels").keys()
    meant = [each for each in nearby if keys <= each.labels.keys() and ports & _port_names(each)]
    if meant:
        message += f"; the nearest is {meant[0].document}"
    fix = f"make the selector and the {what}'s labels agree, or check the two together"
    return Problem(monitor.document, message, fix, ("spec", "selector"), error_if(meant or (nearby and not may_appear)))


def _unknown_ports(monitor: Monitor) -> Iterator[Problem]:
    targets: list[Service | Pod] = [*monitor.services, *monitor.pods]
    names = {name for target in targets for name in _port_names(target)}
    pods = monitor.pods or [pod for service in monitor.services for pod in service.pods]
    for path, endpoint in monitor.endpoints:
        port, target = endpoint.get("port"), endpoint.get("portNumber") or endpoint.get("targetPort")
        if isinstance(port, str) and port and port not in names and not any(map(is_unknown, (port, *names))):
            fix = suggest(port, names) if names else "give the port that name"
            # One that selects everything may be meant for what an operator makes.
            is_aimed = any(mapping(monitor.document.data, "spec", "selector").values())
            message = f"{targets[0].document} has no port named `{port}`"
            yield Problem(monitor.document, message, fix, (*path, "port"), error_if(is_aimed))
        elif (
            not port
            and target
            and pods
            and not is_unknown(target)
            and not any(each.declared for pod in pods for each in pod.on_port(pod.resolve(target)))
        ):
            message = f"{pods[0]} does not declare the port {target}"
            yield Problem(
                monitor.document,
                message,
                "declare it, or name a port with `port`",
                (*path, "targetPort"),
                error_if(isinstance(target, str)),
            )


def _why_refused(scrape: Scrape) -> tuple[str, str] | None:
    endpoint, proxy = scrape.endpoint, scrape.pod.proxy_on(scrape.port)
    for each in scrape.pod.proxies if _is_https(endpoint) else ():
        if each.flag("insecure-listen-address").endswith(f":{scrape.port}"):
            return f"reaches the plain port of {each.name} of {scrape.pod} over HTTPS", "use --secure-listen-address"
    if proxy is None or _is_unsettled(endpoint):
        return None
    reaches = f"reaches {proxy.name} of {scrape.pod}"
    if string(endpoint, "scheme").lower() != "https":
        return f"{reaches} over plain HTTP", "set `scheme: https`, credentials and `tlsConfig`"
    path = string(endpoint, "path") or "/metrics"
    if not proxy.serves(path) and not is_unknown(path):
        return f"{reaches} on {path}, which is not among its --allow-paths", "add it there"
    if dig(scrape.monitor.document.data, "spec", "scrapeClass"):
        return None  # The class may bring both credentials and TLS settings.
    if not proxy.exempts(path) and not has_credentials(endpoint, bool(proxy.flag("client-ca-file"))):
        if has_credentials(endpoint):
            return f"{reaches} with only a client certificate, which it ignores", "give the proxy --client-ca-file"
        return f"{reaches} with no credentials", "set `bearerTokenFile` or `authorization`"
    if not proxy.flag("tls-cert-file") and dig(endpoint, "tlsConfig", "insecureSkipVerify") is not True:
        return (
            f"{reaches}, whose certificate is self-signed",
            "set `tlsConfig.insecureSkipVerify`, or give the proxy a certificate",
        )
    return None


def _lacks_the_right(wiring: Wiring, scrape: Scrape) -> Problem | None:
    """Only a warning, since the account may be bound elsewhere."""
    proxy = scrape.pod.proxy_on(scrape.port) if scrape.port else None
    account = authorization.account_of(wiring, scrape) if proxy else None
    if not proxy or not account:
        return None
    asked, url = authorization.resource_asked_about(wiring, scrape.pod, proxy), string(scrape.endpoint, "path")
    url = url_path(url or "/metrics")
    if asked is None or is_unknown(str(asked)) or "{{" in str(asked) or proxy.exempts(url):
        return None
    if not authorization.is_turned_away(wiring, account, asked, url):
        return None
    message = f"sends the token of {account}, which no role here grants what {proxy.name} of {scrape.pod} asks about"
    fix = f"bind that account to a role that may get {string(asked, 'resource') or url}"
    return Problem(scrape.monitor.document, message, fix, scrape.path, "warning", scrape.port)


def _refused_by_the_app(wiring: Wiring, scrape: Scrape) -> Problem | None:
    pod, port, endpoint = scrape.pod, scrape.port, scrape.endpoint
    if not port or scrape.implied or pod.proxy_on(port) or _is_unsettled(endpoint):
        return None
    exposure, monitor = wiring.exposure(pod, port), scrape.monitor.document
    is_sure, authorizes = exposure.tls, exposure.delegated_auth
    reaches = f"reaches port {port} of {pod}"
    if (is_sure or authorizes) and string(endpoint, "scheme").lower() != "https":
        message = f"{reaches} over plain HTTP, but it serves HTTPS ({is_sure or authorizes})"
        return Problem(monitor, message, "set `scheme: https` and `tlsConfig`", scrape.path, error_if(is_sure), port)
    is_known_to_be_plain = exposure.socket and not exposure.socket.row.optional and exposure.tls is None
    if _is_https(endpoint) and not authorizes and (is_sure == "" or is_known_to_be_plain):
        message = (
            f"{reaches} over HTTPS, but {'its options say' if is_sure == '' else 'by default'} it serves plain HTTP"
        )
        if is_sure == "" or not any(signs_in_settings(wiring, pod, exposure.app)):
            return Problem(
                monitor, message, "remove `scheme`, or turn TLS on", scrape.path, error_if(is_sure == ""), port
            )
    may_have_some = has_credentials(endpoint) or dig(monitor.data, "spec", "scrapeClass")
    if authorizes and not may_have_some and may_review(wiring, pod):
        message = f"{reaches} with no credentials, but it seems to authorize callers ({authorizes})"
        return Problem(monitor, message, "set `authorization`", scrape.path, "warning", port)
    return None


def _is_unsettled(endpoint: Map) -> bool:
    labels = ("__address__", "__scheme__", "__metrics_path__")
    redirected = any(rule.get("targetLabel") in labels for rule in maps(endpoint, "relabelings"))
    return redirected or is_unknown(endpoint.get("scheme"))
