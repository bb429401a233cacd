"""Checks that a kube-rbac-proxy can do its job, and that nothing goes around it."""

from collections.abc import Iterator

from render.checks.base import Problem, error_if
from render.fields import dig, maps, string
from render.image.reference import repository_of
from render.kube.kinds import CONTAINER_LISTS
from render.wiring import Pod, Wiring, has_credentials
from render.wiring.binds import scope_of, serves_tls
from render.wiring.containers import METRICS_NAME, TOKEN_FOLDER, Container
from render.wiring.exposure import Exposure
from render.wiring.own_security import may_review
from render.wiring.proxy import RETIRED_IMAGE


def proxies(wiring: Wiring) -> Iterator[tuple[Pod, Container]]:
    return ((pod, proxy) for pod in wiring.pods for proxy in pod.proxies)


def upstream_mismatch(wiring: Wiring) -> Iterator[Problem]:
    """The proxy forwards to a port, or an address, other than the one that the app binds.

    Plain HTTP to an app whose flags make it serve HTTPS counts too. With no recognised bind option the files
    cannot tell; then only a declared metrics port that differs gives a warning.
    """
    for pod, proxy in proxies(wiring):
        if not (upstream := proxy.upstream):
            continue
        host, port = upstream
        at = (*proxy.path, *proxy.flags["upstream"].path)
        says = f"{proxy.name} forwards to {host}:{port}"
        listeners = [each for each in pod.on_port(port) if each.container is not proxy]
        if bound := [each for each in listeners if each.bind]:
            if not any(_reaches(host, each.host) for each in bound):
                yield Problem(pod, f"{says}, but the app binds {bound[0].bind}", f"bind the app to {host}", at)
            elif proxy.flag("upstream").startswith("http:") and any(
                each.bind and serves_tls(each.bind, each.container.flags) for each in bound
            ):
                yield Problem(
                    pod, f"{says} in plain HTTP, but the app serves HTTPS there", "have the app serve plain HTTP", at
                )
            continue
        if any(_reaches(host, each.host) for each in pod.on_port(port) if each.container is proxy and each.bind):
            yield Problem(pod, f"{says}, which is its own port", "point --upstream at the app's port", at)
            continue
        if any(each.name and not METRICS_NAME.search(each.name) for each in listeners):
            continue  # It guards some other port of the app's.
        guarded = {each.upstream.port for each in pod.proxies if each.upstream}
        binds = [
            bind for app in pod.apps for bind in app.binds if bind.role.metrics and bind.port not in (None, *guarded)
        ]
        declared = [
            each
            for each in pod.listeners
            if METRICS_NAME.search(each.name)
            and each.port not in guarded
            and not pod.proxy_on(each.port)
            and not each.container.is_proxy
        ]
        if binds:
            fix = f"bind the app to 127.0.0.1:{port}, or point --upstream at the port that it binds"
            yield Problem(pod, f"{says}, but the app binds {binds[0]}", fix, at)
        elif declared and not listeners:
            message = (
                f"{says}, but the app declares {declared[0].name} on {declared[0].port}; cannot tell which it binds"
            )
            yield Problem(pod, message, "give the app an explicit bind flag", at, "warning")


def _reaches(upstream: str, bound: str | None) -> bool:
    if scope_of(bound) in ("any", "unknown"):
        return True
    if scope_of(bound) == "loopback" and "localhost" in (upstream, bound):
        return scope_of(upstream) == "loopback"
    return upstream == bound or (scope_of(upstream) == "any" and scope_of(bound) == "loopback")


def bypass(wiring: Wiring) -> Iterator[Problem]:
    """The port behind a proxy is open anyway.

    The app binds it on every interface or on the pod's address, or a Service or `hostPort` leads straight
    to it. Or the proxy lets its metrics through: by `--ignore-paths`, or on a path such as `/api/*` that every
    account may get. It is only a warning where no option shows how the app binds, where the app serves TLS
    itself, where `keepBind` accepts the open port, or where NetworkPolicies close it and `networkPolicy` does
    not vouch for them.
    """
    for pod, proxy in proxies(wiring):
        if proxy.upstream:
            exposure = wiring.exposure(pod, proxy.upstream.port)
            yield from _through(proxy, exposure)
            yield from _around(proxy, exposure)


def _through(proxy: Container, exposure: Exposure) -> Iterator[Problem]:
    if exposure.everyones_path:
        message = f"{exposure.evidence}, since every account may get that URL"
        fix = "give it --allow-paths, or `resourceAttributes`"
        yield Problem(exposure.pod, message, fix, proxy.path, port=exposure.port)
    if exposure.exempt_path not in ("", "/metrics"):  # `proxy-flags` speaks of that one.
        yield Problem(exposure.pod, exposure.evidence, "list only the paths of probes", proxy.path, port=exposure.port)


def _around(proxy: Container, exposure: Exposure) -> Iterator[Problem]:
    pod, port, bind = exposure.pod, exposure.port, exposure.bind
    listeners = [each for each in pod.on_port(port) if not each.container.is_proxy]
    is_certain = exposure.is_admitted and not proxy.flag("upstream").startswith("https")
    is_a_fault = not exposure.keeps_its_bind
    fix = f"bind the app to 127.0.0.1:{port}"
    at = listeners[0].path if listeners else (*proxy.path, *proxy.flags["upstream"].path)

    is_closed = exposure.scope == "loopback" or (exposure.trusts_policies and not exposure.is_admitted)
    if not is_closed and exposure.scope == "unknown":
        so = "so it may be open" if exposure.is_admitted else "so only its NetworkPolicies close it"
        message = f"nothing shows that port {port}, behind {proxy.name}, is bound to loopback, {so}"
        yield Problem(pod, message, fix + ", or waive this if it already is", at, "warning", port)
    elif not is_closed:
        at = next(((*each.container.path, *bind.option.path) for each in listeners if bind and each.bind is bind), at)
        message = f"{bind or 'its default address'} leaves port {port} open to callers that skip {proxy.name}"
        message += "" if exposure.is_admitted else ", unless the cluster enforces its NetworkPolicies"
        yield Problem(pod, message, fix, at, error_if(is_certain and is_a_fault and bind and bind.port), port)

    for route in exposure.callers.routes:
        if route.port == port:
            what = "which is on loopback, instead of at" if exposure.scope == "loopback" else "past"
            message = f"leads straight to port {port} of {pod}, {what} {proxy.name}"
            path = ("spec", "ports", route.index)
            yield Problem(route.service.document, message, "target the proxy's port", path, error_if(is_certain), port)
    if exposure.scope != "loopback" and not pod.proxy_on(port):
        for listener in (each for each in listeners if dig(each.declared, "hostPort")):
            message = f"a hostPort leads to port {port}, past {proxy.name}"
            yield Problem(pod, message, "move it to the proxy", listener.path, error_if(is_a_fault), port)


def rbac_missing(wiring: Wiring) -> Iterator[Problem]:
    """The pod's ServiceAccount may not create TokenReviews and SubjectAccessReviews, so every caller gets 401.

    Only a ClusterRoleBinding counts; one to `system:auth-delegator` will do. It is only a warning where
    the account, or a role that is bound to it, is not in the input. An app with controller-runtime's own
    authorization needs the same two rights.
    """
    for pod in wiring.pods:
        if not pod.proxies:
            yield from _own_reviews(wiring, pod)
        proxy = next((each for each in pod.proxies if not each.flag("kubeconfig")), None)
        if proxy is None or pod.is_static:
            continue
        answers = wiring.reviews_allowed(pod)
        if proxy.flag("oidc-issuer"):
            del answers["tokenreviews"]
        if missing := [name for name, answer in answers.items() if not answer]:
            in_input = wiring.find("ServiceAccount", pod.account, pod.namespace) or wiring.access.grants_of(pod.subject)
            certain = in_input and False in answers.values() and not proxy.flag("client-ca-file")
            message = f"{proxy.name} must create {' and '.join(missing)}; nothing here lets its account {pod.account}"
            fix = "bind the account to the ClusterRole system:auth-delegator with a ClusterRoleBinding"
            yield Problem(pod, message, fix, ("spec", "serviceAccountName"), error_if(certain))


def _own_reviews(wiring: Wiring, pod: Pod) -> Iterator[Problem]:
    for port in sorted(pod.metrics_ports()):
        exposure = wiring.exposure(pod, port)
        app, sign = exposure.app, exposure.delegated_auth
        if not app or not sign or may_review(wiring, pod) or app.flag("kubeconfig"):
            continue
        missing = [name for name, answer in wiring.reviews_allowed(pod).items() if not answer]
        # The switch may turn on only HTTPS. Half of the rights, and a scraper with a token, show that it does more.
        is_scraped = any(has_credentials(each.endpoint) for each in exposure.callers.scrapes)
        message = (
            f"{app.name} must create {' and '.join(missing)} to authorize scrapers ({sign}); {pod.account} may not"
        )
        fix = "bind the account to the ClusterRole system:auth-delegator with a ClusterRoleBinding"
        yield Problem(
            pod, message, fix, ("spec", "serviceAccountName"), error_if(is_scraped and len(missing) == 1), port
        )
        return


def token_missing(wiring: Wiring) -> Iterator[Problem]:
    """The proxy has no credentials: token mounting is off, and it has neither a token nor `--kubeconfig`."""
    for pod, proxy in proxies(wiring):
        if not wiring.mounts_token(pod) and not proxy.has_own_credentials:
            why = "a static pod has no ServiceAccount" if pod.is_static else "automountServiceAccountToken is false"
            fix = (
                "give it --kubeconfig"
                if pod.is_static
                else f"mount a projected token at {TOKEN_FOLDER} in that container"
            )
            yield Problem(pod, f"{proxy.name} has no token for the API server: {why}", fix, proxy.path)


def image_retired(wiring: Wiring) -> Iterator[Problem]:
    """A container uses `gcr.io/kubebuilder/kube-rbac-proxy`, which no longer pulls."""
    for pod in wiring.pods:
        for field in CONTAINER_LISTS:
            for index, container in enumerate(maps(pod.spec, field)):
                written = string(container, "image")
                image = wiring.knowledge.unmirrored.get(written, written)  # A mirror has nowhere to copy it from.
                if repository_of(image) == RETIRED_IMAGE:
                    fix = "use quay.io/brancz/kube-rbac-proxy; `render inject` updates an existing proxy"
                    yield Problem(pod, f"{image} can no longer be pulled", fix, ("spec", field, index, "image"))
