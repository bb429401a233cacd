"""The catalogue of checks, and running them. A new check is a function and a row."""

from __future__ import annotations

from collections.abc import Iterable

from render.checks import monitors, naming, objects, ports, proxies, proxy_flags, services
from render.checks.base import Check, Problem
from render.checks.waivers import UNUSED, Waiver, Waivers
from render.findings import Finding
from render.kube.document import Document
from render.kube.placeholders import with_defaults
from render.system import plugins
from render.wiring import Pod, Wiring

BUILT_IN = (
    Check("service-selects-nothing", services.selects_nothing),
    Check("cert-secret-shared", services.cert_secret_shared),
    Check("target-port-unknown", services.target_port_unknown),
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
    Check("duplicate-object", objects.duplicate_object),
    Check("duplicate-key", objects.duplicate_key),
    Check("name-invalid", naming.name_invalid),
    Check("schema", objects.schema),
)


def catalogue() -> list[Check]:
    return [*BUILT_IN, *(plugins.load(entry, Check) for entry in plugins.entry_points("render.checks").values())]


def run(
    documents: list[Document], waivers: Iterable[Waiver] = (), *, namespace: str = "", report_unused: bool = True
) -> list[Finding]:
    """Every finding that is not waived, in the order of the input."""
    checks, documents = catalogue(), with_defaults(documents)
    waived = Waivers(waivers, documents, [check.id for check in checks])
    wiring = Wiring(documents, namespace)
    findings = [
        _finding(check.id, problem)
        for check in checks
        for problem in check.find(wiring)
        if not waived.covers(check.id, problem.on)
    ]
    findings += waived.unused() if report_unused else []
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))


def _finding(check: str, problem: Problem) -> Finding:
    on, message = problem.on, problem.message
    if isinstance(on, Pod) and on.is_static:
        message = f"{on}: {message}"
    _, kind, namespace, name, _ = (on.document if isinstance(on, Pod) else on).identity
    return Finding(check, problem.severity, kind, namespace, name, *on.position(*problem.path), message, problem.fix)


__all__ = ["BUILT_IN", "UNUSED", "Check", "Problem", "Waiver", "catalogue", "run"]
