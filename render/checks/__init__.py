"""The catalogue of checks, and running them. A new check is a function and a row."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import partial

from msgspec.structs import replace

from render.checks import dangling, images, monitors, naming, objects, ports, proxies, proxy_flags, services
from render.checks.base import Check, Problem
from render.checks.waivers import UNUSED, Denial, Waiver, Waivers
from render.errors import RenderError, suggest
from render.findings import Finding
from render.kube.document import Document
from render.secrets.hiding import Secrets, mistyped_keys
from render.system import plugins
from render.wiring import Pod, Wiring

METRICS_OPEN = "metrics-open"

BUILT_IN = (
    Check(METRICS_OPEN, ports.metrics_open),
    Check("service-selects-nothing", services.selects_nothing),
    Check("cert-secret-shared", services.cert_secret_shared),
    Check("target-port-unknown", services.target_port_unknown),
    Check("target-on-loopback", services.target_on_loopback),
    Check("reference-dangling", dangling.reference_dangling),
    Check("host-port-without-service", ports.host_port_without_service),
    Check("port-clash", ports.port_clash),
    Check("proxy-upstream-mismatch", proxies.upstream_mismatch),
    Check("proxy-bypass", proxies.bypass),
    Check("proxy-rbac-missing", proxies.rbac_missing),
    Check("proxy-token-missing", proxies.token_missing),
    Check("proxy-image-retired", proxies.image_retired),
    Check("proxy-flags", proxy_flags.proxy_flags),
    Check("probe-unreachable", ports.probe_unreachable),
    Check("monitor-miswired", monitors.monitor_miswired),
    Check("policy-blocks-port", proxies.policy_blocks_port),
    Check("image-invalid", images.image_invalid),
    Check("image-unpinned", images.image_unpinned, is_on_request=True),
    Check("image-unmirrored", images.image_unmirrored, is_on_request=True),
    Check("chart-random", objects.chart_random),
    Check("duplicate-object", objects.duplicate_object),
    Check("duplicate-key", objects.duplicate_key),
    Check("name-invalid", naming.name_invalid),
    Check("schema", objects.schema),
)


def catalogue() -> list[Check]:
    return [*BUILT_IN, *(plugins.load(entry, Check) for entry in plugins.entry_points("render.checks").values())]


def run(
    wiring: Wiring,
    waivers: Iterable[Waiver] = (),
    deny: Iterable[Denial] = (),
    *,
    report_unused: bool = True,
    skip: Collection[str] = (),
) -> list[Finding]:
    """Every finding that is not waived, in the order of the input. Those of a denied check are errors."""
    checks, denied = catalogue(), denied_checks(deny)
    waived = Waivers(waivers, wiring.documents, [check.id for check in checks])
    idle = {check.id for check in checks if check.is_on_request or check.id in skip} - denied
    checks = [check for check in checks if check.id not in idle]
    secrets = Secrets(wiring.documents)
    findings = [
        _finding(check.id, problem, secrets)
        for check in checks
        for problem in check.find(wiring)
        if not waived.covers(check.id, problem.on, problem.port)
    ]
    findings += waived.unused(idle) if report_unused else []
    findings = [replace(each, severity="error") if each.check in denied else each for each in findings]
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))


def denied_checks(deny: Iterable[Denial]) -> set[str]:
    known = [*(check.id for check in catalogue()), UNUSED]
    for check, where in (deny := list(deny)):
        if check not in known:
            raise RenderError(f"cannot deny `{check}`: there is no such check", suggest(check, known), where())
    return {each.check for each in deny}


def exemptions(waivers: Iterable[Waiver], documents: list[Document]) -> Callable[[Pod, int], bool]:
    """Tells whether `metrics-open` is waived for a port, which also keeps `*` and the audit away from it."""
    return partial(Waivers(waivers, documents, [check.id for check in catalogue()]).covers, METRICS_OPEN)


def _finding(check: str, problem: Problem, secrets: Secrets) -> Finding:
    on, message, fix = problem.on, secrets.known.hidden(problem.message), secrets.known.hidden(problem.fix)
    document = on.document if isinstance(on, Pod) else on
    if isinstance(on, Pod) and (on.is_static or on.is_in_bundle):
        message = f"{on if on.is_static else on.name}: {message}"
    if not mistyped_keys(document).isdisjoint(problem.path):
        message, fix = (
            "a key is mistyped; it is not shown, since it may hold a value",
            "check its colon, commas and quotes",
        )
    _, kind, namespace, name, _ = document.identity
    return Finding(check, problem.severity, kind, namespace, name, *on.position(*problem.path), message, fix)


__all__ = ["BUILT_IN", "UNUSED", "Check", "Denial", "Problem", "Waiver", "catalogue", "exemptions", "run"]
