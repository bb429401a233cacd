"""The check on kube-rbac-proxy's own flags."""

from collections.abc import Iterator

from render.checks.base import Problem, error_if
from render.checks.proxies import proxies
from render.errors import closest
from render.findings import Severity
from render.kube.options import POD_IP
from render.wiring import Pod, Wiring
from render.wiring.apps import version_of
from render.wiring.binds import split_address
from render.wiring.containers import TOKEN_FOLDER, Container
from render.wiring.proxy import (
    ADDED_IN,
    FILE_FLAGS,
    IGNORED_FLAGS,
    KNOWN_BEFORE,
    KNOWN_FLAGS,
    KNOWN_SINCE,
    PAIRS,
    REFUSES_OPERANDS_SINCE,
    SPELT_OTHERWISE,
    SWITCHES,
    TLS_VERSIONS,
    cipher_fault,
)

FlagFault = tuple[str, Severity, str, str]
"""The flag that it is about, how bad it is, what is wrong, and the fix."""


def proxy_flags(wiring: Wiring) -> Iterator[Problem]:
    """Flags of the proxy that are unknown, removed, contradictory or unsafe, and files that no volume provides.

    Removed logging flags are still accepted and ignored, so they are warnings. So is an unknown flag that
    does not look misspelt, where the image is newer than this tool or its tag does not show its version.
    """
    for pod, proxy in proxies(wiring):
        for key, severity, message, fix in (*_spelling(proxy), *_syntax(proxy), *_sense(proxy), *_files(pod, proxy)):
            path = proxy.flags[key].path if key in proxy.flags else ()
            yield Problem(pod, f"{proxy.name}: {message}", fix, (*proxy.path, *path), severity)


def _spelling(proxy: Container) -> Iterator[FlagFault]:
    for key, option in proxy.flags.items():
        if key in IGNORED_FLAGS:
            yield key, "warning", f"{option.name} has been removed and is ignored", "drop it"
        elif key not in KNOWN_FLAGS:
            meant = closest(key, KNOWN_FLAGS, 0.8)
            version = version_of(proxy.image.tag) if proxy.image else None
            is_known = version is not None and KNOWN_SINCE <= version < KNOWN_BEFORE
            is_certain = is_known or closest(key, KNOWN_FLAGS, 0.88)
            fix = f"did you mean --{meant}?" if meant else "drop it"
            yield key, error_if(is_certain), f"{option.name} is not a known flag, and the proxy exits on one", fix


def _syntax(proxy: Container) -> Iterator[FlagFault]:
    """A vendor's fork may have taken a flag from a later release, so only the project's own images are sure."""
    version = version_of(proxy.image.tag) if proxy.image else None
    is_upstreams = proxy.image is not None and proxy.image.path.startswith(("brancz/", "kubebuilder/", "coreos/"))
    for key, option in proxy.flags.items():
        right = "--" + SPELT_OTHERWISE.get(key, key)
        if (
            key in KNOWN_FLAGS
            and key != "v"
            and option.name.replace("_", "-") != right
            and (version or KNOWN_SINCE) >= KNOWN_SINCE
        ):
            yield key, "error", f"it exits on {option.name}", f"write {right}"
        if version and version < ADDED_IN.get(key, ()):
            first = ".".join(map(str, ADDED_IN[key]))
            yield key, error_if(is_upstreams), f"it exits on {option.name}, which came in v{first}", "update the image"
        has_a_word_after = option.span is not None and option.span[0] == 0
        if key in SWITCHES and has_a_word_after and (version or REFUSES_OPERANDS_SINCE) >= REFUSES_OPERANDS_SINCE:
            yield key, "error", f"it exits on the word after {option.name}", f"write {option}"


def _sense(proxy: Container) -> Iterator[FlagFault]:
    flag = proxy.flag
    if not flag("upstream"):
        yield "", "error", "it has no --upstream", "add --upstream=http://127.0.0.1:PORT/"
    elif flag("upstream")[0] in "\"'":
        yield "upstream", "error", "it exits on the quote marks in --upstream", "remove them"
    if flag("insecure-listen-address"):
        message = "--insecure-listen-address has callers send their tokens in plain text"
        yield "insecure-listen-address", "warning", message, "use --secure-listen-address"
    elif not flag("secure-listen-address"):
        yield "", "error", "it listens nowhere", "add --secure-listen-address=:8443"
    key = "secure-listen-address"
    if flag(key).startswith(POD_IP):
        yield key, "warning", f"--{key} fails where the pod's address is IPv6", "bracket it: [$(IP)]:PORT"
    elif flag(key) and "$" not in flag(key) and not split_address(flag(key)):
        yield key, "error", f"--{key}={flag(key)} is not a host and a port", "write :PORT, or [IPV6]:PORT"
    if flag("allow-paths") and flag("ignore-paths"):
        yield ("ignore-paths", "error", "--allow-paths and --ignore-paths exclude each other", "keep one of them")
    if flag("ignore-paths") and proxy.exempts("/metrics"):
        yield ("ignore-paths", "error", "--ignore-paths lets anyone read /metrics", "list only the paths of probes")
    for one, other in PAIRS:
        if bool(flag(one)) != bool(flag(other)):
            yield one if flag(one) else other, "error", f"--{one} and --{other} go together", "give both"
    key = "tls-min-version"
    if flag(key) and "$" not in flag(key) and flag(key) not in TLS_VERSIONS[2:]:
        known = flag(key) in TLS_VERSIONS
        yield (
            key,
            error_if(not known),
            f"--{key}={flag(key)} is {'obsolete' if known else 'unknown'}",
            "use VersionTLS12 or VersionTLS13",
        )
    suites, has_http2 = proxy.values("tls-cipher-suites"), flag("http2-disable") != "true"
    if "$" not in "".join(suites) and (fault := cipher_fault(suites, flag("tls-min-version"), has_http2)):
        yield "tls-cipher-suites", "error", *fault
    if flag("v").isdecimal() and float(flag("v")) >= 8:
        yield "v", "warning", f"--v={flag('v')} logs request bodies, and so callers' tokens", "drop it"


def _files(pod: Pod, proxy: Container) -> Iterator[FlagFault]:
    for key in FILE_FLAGS:
        path = proxy.flag(key)
        if not path.startswith("/") or "$" in path or path.startswith(TOKEN_FOLDER):
            continue
        volume = proxy.volume_of(path)
        if volume not in pod.volume_names():
            # An image may well hold a CA bundle or a configuration; it will not hold this pod's key.
            certain = volume is not None or not (key == "config-file" or path.startswith(("/etc/ssl/", "/etc/pki/")))
            yield (
                key,
                error_if(certain),
                f"no volume provides {path}, named by --{key}",
                "mount the volume that holds it",
            )
