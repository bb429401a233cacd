"""What kube-rbac-proxy accepts on its command line."""

from __future__ import annotations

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
    " http2-max-size v vmodule log-flush-frequency".split()
).union(FILE_FLAGS)
PAIRS = (("tls-cert-file", "tls-private-key-file"), ("upstream-client-cert-file", "upstream-client-key-file"))
TLS_VERSIONS = ("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")
