"""What kube-rbac-proxy accepts on its command line."""

import re

from render.errors import suggest

# From kube-rbac-proxy v0.21.0, in the spelling of `Option.key`.
IGNORED_FLAGS = frozenset(
    "logtostderr add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size one-output"
    " skip-headers skip-log-headers stderrthreshold".split()
)
FILE_FLAGS = (
    "tls-cert-file tls-private-key-file client-ca-file upstream-ca-file upstream-client-cert-file"
    " upstream-client-key-file oidc-ca-file kubeconfig config-file"
).split()
KNOWN_FLAGS = frozenset(
    "insecure-listen-address secure-listen-address upstream upstream-force-h2c allow-paths ignore-paths"
    " proxy-endpoints-port tls-min-version tls-cipher-suites tls-reload-interval auth-header-fields-enabled"
    " auth-header-user-field-name auth-header-groups-field-name auth-header-groups-field-separator"
    " auth-token-audiences oidc-issuer oidc-client-id oidc-groups-claim oidc-username-claim oidc-username-prefix"
    " oidc-groups-prefix oidc-sign-alg kube-api-qps kube-api-burst http2-disable http2-max-concurrent-streams"
    " http2-max-size v vmodule log-flush-frequency version help".split()
).union(FILE_FLAGS)
ADDED_IN = {
    **dict.fromkeys(("auth-token-audiences", "tls-reload-interval", "upstream-ca-file"), (0, 5)),
    "allow-paths": (0, 7),
    "ignore-paths": (0, 8),
    **dict.fromkeys(("proxy-endpoints-port", "upstream-client-cert-file", "upstream-client-key-file"), (0, 14)),
    **dict.fromkeys(("http2-disable", "http2-max-concurrent-streams", "http2-max-size"), (0, 15)),
    **dict.fromkeys(("kube-api-qps", "kube-api-burst"), (0, 17)),
    "oidc-username-prefix": (0, 18),
}
SPELT_OTHERWISE = {"oidc-client-id": "oidc-clientID"}
SWITCHES = ("upstream-force-h2c", "auth-header-fields-enabled", "http2-disable", "logtostderr", "alsologtostderr")
"""These take a value only after `=`."""
REFUSES_OPERANDS_SINCE = (0, 14)
KNOWN_SINCE, KNOWN_BEFORE = (0, 4), (0, 23)
"""The releases that have no flags but these."""
PAIRS = (("tls-cert-file", "tls-private-key-file"), ("upstream-client-cert-file", "upstream-client-key-file"))
TLS_VERSIONS = ("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")


# The suites that Go's crypto/tls has, by the names that the proxy takes. Those of TLS 1.3 are accepted, and always on.
CIPHER_SUITES = """
    TLS_AES_128_GCM_SHA256 TLS_AES_256_GCM_SHA384 TLS_CHACHA20_POLY1305_SHA256
    TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
    TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256
    TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305 TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
    TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256 TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256
    TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA
    TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA
    TLS_ECDHE_ECDSA_WITH_RC4_128_SHA TLS_ECDHE_RSA_WITH_RC4_128_SHA TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA
    TLS_RSA_WITH_AES_128_GCM_SHA256 TLS_RSA_WITH_AES_256_GCM_SHA384 TLS_RSA_WITH_AES_128_CBC_SHA256
    TLS_RSA_WITH_AES_128_CBC_SHA TLS_RSA_WITH_AES_256_CBC_SHA TLS_RSA_WITH_3DES_EDE_CBC_SHA TLS_RSA_WITH_RC4_128_SHA
""".split()
_NEEDED_BY_HTTP2 = ("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256")

RETIRED_IMAGE = "gcr.io/kubebuilder/kube-rbac-proxy"


def openssl_name(suite: str) -> str:
    short = re.sub(r"^TLS_(RSA_WITH_)?|WITH_|CBC_|(?<=POLY1305)_SHA256", "", suite)
    return short.replace("AES_", "AES").replace("3DES_EDE", "DES_CBC3").replace("_", "-")


def cipher_fault(suites: list[str], min_version: str | None, http2: bool = True) -> tuple[str, str] | None:
    """Why the proxy would exit on these suites, and the fix."""
    for suite in suites:
        if suite not in CIPHER_SUITES:
            meant = next((each for each in CIPHER_SUITES if openssl_name(each) == suite), None)
            fix = f"use Go's name for it, {meant}" if meant else suggest(suite, CIPHER_SUITES)
            return f"the proxy has no cipher suite {suite!r}", fix
    if suites and http2 and min_version != "VersionTLS13" and not any(each in suites for each in _NEEDED_BY_HTTP2):
        fix = f"add {' or '.join(_NEEDED_BY_HTTP2)}, or allow only VersionTLS13"
        return "the proxy exits without a cipher suite that HTTP/2 requires", fix
    return None
