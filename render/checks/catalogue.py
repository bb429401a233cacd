"""The catalogue of checks, and running them. A new check is a function and a row."""

from collections.abc import Collection

from msgspec.structs import replace

from render.checks import (
    dangling,
    images,
    monitors,
    naming,
    objects,
    pod_security,
    policies,
    ports,
    proxies,
    proxy_flags,
    services,
)
from render.checks.base import Check, Problem
from render.errors import RenderError, suggest
from render.findings import Finding
from render.secrets.hiding import Secrets, mistyped_keys
from render.system import plugins
from render.wiring import Pod, Wiring
from render.wiring.exposure import METRICS_OPEN
from render.wiring.waivers import UNUSED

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
    Check("policy-blocks-port", policies.policy_blocks_port),
    Check("pod-security", pod_security.pod_security),
    Check("address-invalid", ports.address_invalid),
    Check("image-invalid", images.image_invalid),
    Check("image-unpinned", images.image_unpinned, is_on_request=True),
    Check("image-unmirrored", images.image_unmirrored, is_on_request=True),
    Check("chart-random", objects.chart_random),
    Check("duplicate-object", objects.duplicate_object),
    Check("duplicate-key", objects.duplicate_key),
    Check("name-invalid", naming.name_invalid),
    Check("schema", objects.schema),
)


def every_check() -> list[Check]:
    return [*BUILT_IN, *(plugins.load(entry, Check) for entry in plugins.entry_points("render.checks").values())]


def require_known(check: str, verb: str) -> str:
    known = [*(each.id for each in every_check()), UNUSED]
    if check not in known:
        raise RenderError(f"cannot {verb} `{check}`: there is no such check", suggest(check, known))
    return check


def run(
    wiring: Wiring, denied: Collection[str] = (), *, report_unused: bool = True, skip: Collection[str] = ()
) -> list[Finding]:
    """Every finding that is not waived, in the order of the input. Those of a denied check are errors."""
    checks, secrets = every_check(), Secrets([*wiring.documents, *wiring.existing])
    idle = {check.id for check in checks if check.is_on_request or check.id in skip}.difference(denied)
    findings = []
    used: set[object] = set()
    for check in checks:
        if check.id in idle:
            continue
        for problem in check.find(wiring):
            if (problem.on.document if isinstance(problem.on, Pod) else problem.on) in wiring.existing:
                continue
            if waivers := wiring.waivers.covering(check.id, problem.on, problem.port):
                used.update(waivers)
            else:
                findings.append(_finding(check.id, problem, secrets))
    if report_unused:
        findings += wiring.waivers.unused(used, idle, [check.id for check in checks])
    findings = [replace(each, severity="error") if each.check in denied else each for each in findings]
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))


def _finding(check: str, problem: Problem, secrets: Secrets) -> Finding:
    on, message, fix = problem.on, secrets.known.hidden(problem.message), secrets.known.hidden(problem.fix)
    document = on.document if isinstance(on, Pod) else on
    if isinstance(on, Pod) and (on.is_static or on.is_in_bundle):
        message = f"{on if on.is_static else on.name}: {message}"
    if not mistyped_keys(document).isdisjoint(problem.path):
        message = "a key is mistyped; it is not shown, since it may hold a value"
        fix = "check its colon, commas and quotes"
    group, kind, namespace, name, _ = document.identity
    file, line = on.position(*problem.path)
    return Finding(check, problem.severity, kind, namespace, name, file, line, message, fix, group, problem.port)
