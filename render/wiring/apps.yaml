# Known apps. docs/apps.md says what the keys mean.
#
# A wrong flag stops an app, so each row is read in the app's source, and `source` gives the repository, the commit
# and the files. A model read them; tests/test_real_apps.py runs the apps that are packaged.
# Keep `images` on one line: rows are found before they are parsed.
# Where `/` is among `openPaths` it is a landing page. A probe is refused if an option moves the metrics there.
---
name: onepassword-operator
images: [onepassword-operator]
cmd: []
source: 1Password/onepassword-operator@9c3b1b940d cmd/main.go Dockerfile
metrics:
  - since: 1.10.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
    auth: true
    authOption: --metrics-secure
  - since: 1.6.0
    before: 1.10.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: gha-runner-scale-set-controller
images: [gha-runner-scale-set-controller]
program: manager
cmd: []
source: actions/actions-runner-controller@2ee6b3b8 main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: actions-runner-controller
images: [actions-runner-controller]
program: manager
cmd: []
source: actions/actions-runner-controller@2ee6b3b8 main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: actions-runner-controller-github-webhook-server
images: [actions-runner-controller]
program: github-webhook-server
cmd: []
source: actions/actions-runner-controller@2ee6b3b8 cmd/githubwebhookserver/main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: actions-runner-controller-actions-metrics-server
images: [actions-runner-controller]
program: actions-metrics-server
cmd: []
source: actions/actions-runner-controller@2ee6b3b8 cmd/actionsmetricsserver/main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: clickhouse-operator
images: [altinity/clickhouse-operator]
cmd: [-logtostderr=true, -v=1]
source: Altinity/clickhouse-operator@50e8d04906 cmd/operator/app/thread_chi_reconciler_metrics.go
  pkg/metrics/operator/machinery.go dockerfile/operator/Dockerfile
metrics:
  - port: 9999
    bind: ["-metrics-endpoint={host}:{port}"]
---
name: clickhouse-metrics-exporter
images: [altinity/metrics-exporter]
cmd: [-logtostderr=true, -v=1]
source: Altinity/clickhouse-operator@50e8d04906 cmd/metrics_exporter/app/metrics_exporter.go
  pkg/metrics/clickhouse/rest_server.go
metrics:
  - port: 8888
    noBind: -metrics-endpoint and -chi-list-endpoint both serve the metrics, so set the two to one address
---
name: trivy-operator
images: [trivy-operator]
cmd: []
source: aquasecurity/trivy-operator@1006872c pkg/operator/etc/config.go pkg/operator/operator.go
metrics:
  - port: 8080
    bind: ["OPERATOR_METRICS_BIND_ADDRESS={host}:{port}"]
---
name: argocd-image-updater
images: [argocd-image-updater]
program: run
cmd: []
source: argoproj-labs/argocd-image-updater@de2cfec6 cmd/run.go
metrics:
  - since: 1.0.0
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
    auth: true
    authOption: --metrics-secure
  - before: 1.0.0
    port: 8081
    portFrom: [--metrics-port]
    noBind: it listens on every address, and only the port can be set
    offWhen: [--metrics-port=0]
---
name: argocd-operator
images: [argocd-operator]
program: manager
cmd: []
source: argoproj-labs/argocd-operator@8bda8b15 cmd/main.go common/defaults.go
metrics:
  - since: 0.19.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
    authOption: --metrics-secure
    tlsOption: --metrics-secure
  - before: 0.19.0
    port: 8080
    bind: [{set: "--metrics-bind-address={host}:{port}", since: 0.1.0}]
    tlsOption: --metrics-secure
---
name: argocd-application-controller
images: [argocd]
program: argocd-application-controller
cmd: []
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-application-controller/commands/argocd_application_controller.go
  controller/appcontroller.go controller/metrics/metrics.go
metrics:
  - port: 8082
    portFrom: [--metrics-port]
    noBind: it listens on every address, and has only a flag for the port
    openPaths: [/healthz]
---
name: argocd-applicationset-controller
images: [argocd]
program: argocd-applicationset-controller
cmd: []
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-applicationset-controller/commands/applicationset_controller.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: argocd-notifications-controller
images: [argocd]
program: argocd-notifications
cmd: []
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-notification/commands/argocd_notification.go
metrics:
  - port: 9001
    portFrom: [--metrics-port]
    noBind: it listens on every address, and has only a flag for the port
---
# Argo CD's own manifests set ARGOCD_REPO_SERVER_LISTEN_METRICS_ADDRESS, which the program does not read.
name: argocd-repo-server
images: [argocd]
program: argocd-repo-server
cmd: []
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-repo-server/commands/argocd_repo_server.go util/healthz/healthz.go
metrics:
  - port: 8084
    portFrom: [--metrics-port]
    bind:
      - {set: "--metrics-address={host}", since: 2.8.0}
      - {set: "ARGOCD_REPO_SERVER_METRICS_LISTEN_ADDRESS={host}", since: 2.8.0}
    openPaths: [/healthz]
---
name: argocd-server
images: [argocd]
program: argocd-server
cmd: []
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-server/commands/argocd_server.go server/server.go
metrics:
  - port: 8083
    portFrom: [--metrics-port]
    noBind: it ignores --metrics-address, and --address would move its API too
---
name: argocd-commit-server
images: [argocd]
program: argocd-commit-server
cmd: []
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-commit-server/commands/argocd_commit_server.go util/healthz/healthz.go
metrics:
  - port: 8087
    portFrom: [--metrics-port]
    bind:
      - {set: "--metrics-address={host}", since: 2.14.0}
      - {set: "ARGOCD_COMMIT_SERVER_METRICS_LISTEN_ADDRESS={host}", since: 2.14.0}
    openPaths: [/healthz]
---
name: argocd-dex
images: [dex]
program: rundex
cmd: [dex, serve, /etc/dex/config.docker.yaml]
source: argoproj/argo-cd@109ca7ca7 cmd/argocd-dex/commands/argocd_dex.go util/dex/config.go
metrics:
  - port: 5558
    noBind: Argo CD writes the config of Dex itself, with a fixed address
    openPaths: [/healthz, /healthz/live, /healthz/ready]
    optional: true
---
name: argo-events-controller
images: [argo-events]
program: controller
cmd: []
source: argoproj/argo-events@6478ece495 cmd/commands/controller.go pkg/reconciler/cmd/start.go
metrics:
  - port: 7777
    portFrom: [--metrics-port]
    noBind: it listens on every address, and only the port can be set
---
name: argo-rollouts
images: [argo-rollouts]
cmd: []
source: argoproj/argo-rollouts@b6bd3bcf8 cmd/rollouts-controller/main.go controller/controller.go
metrics:
  - port: 8090
    portFrom: [--metricsPort, --metricsport]
    noBind: it listens on every address, and has only a flag for the port
---
name: argo-workflow-controller
images: [argoproj/workflow-controller]
cmd: []
source: argoproj/argo-workflows@16a52d67da util/telemetry/exporter_prometheus.go workflow/controller/controller.go
metrics:
  - port: 9090
    noBind: it listens on every address, and its ConfigMap sets only the port
    optional: true
---
name: aws-node
images: [amazon-k8s-cni]
source: aws/amazon-vpc-cni-k8s@b52188387f cmd/aws-k8s-agent/main.go utils/prometheusmetrics/prometheusmetrics.go
metrics:
  - port: 61678
    noBind: it listens on every address, on a fixed port
    offWhen: [DISABLE_METRICS=true]
---
# Its probes server, if that is on, answers /metrics too.
name: aws-node-termination-handler
images: [aws-node-termination-handler]
cmd: []
source: aws/aws-node-termination-handler@62a8761 pkg/config/config.go pkg/observability/opentelemetry.go
  pkg/observability/probes.go
metrics:
  - port: 9092
    portFrom: [--prometheus-server-port, PROMETHEUS_SERVER_PORT]
    noBind: it listens on every address, and only the port can be set
    onWhen: [--enable-prometheus-server=true, ENABLE_PROMETHEUS_SERVER=true]
---
name: azure-workload-identity-webhook
images: [workload-identity/webhook]
cmd: []
source: Azure/azure-workload-identity@04d01a2fc7 cmd/webhook/main.go docker/webhook.Dockerfile
metrics:
  - since: 0.11.0
    port: 8095
    bind: ["--metrics-addr={host}:{port}"]
---
name: sealed-secrets
images: [sealed-secrets-controller]
cmd: []
source: bitnami-labs/sealed-secrets@86671a885 pkg/controller/server.go cmd/controller/main.go
metrics:
  - since: 0.24.5
    port: 8081
    bind:
      - "--listen-metrics-addr={host}:{port}"
      - "SEALED_SECRETS_LISTEN_METRICS_ADDR={host}:{port}"
  - before: 0.24.5
    port: 8080
    noBind: the metrics are on the port of the API that kubeseal calls
    openPaths: [/healthz]
    shared: true
    remedy: upgrade to 0.24.5, which has a port for the metrics
---
name: sql-exporter
images: [burningalchemist/sql_exporter]
cmd: []
source: burningalchemist/sql_exporter@bc4f8f3a72 cmd/sql_exporter/main.go Dockerfile
metrics:
  - port: 9399
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/healthz]
    tlsOption: --web.config.file
---
name: cert-manager-approver-policy
images: [cert-manager-approver-policy]
source: cert-manager/approver-policy@81ac7e0cf2 pkg/internal/cmd/cmd.go pkg/internal/cmd/options/options.go
metrics:
  - port: 9402
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: aws-privateca-issuer
images: [cert-manager-aws-privateca-issuer]
cmd: []
source: cert-manager/aws-privateca-issuer@cc32c13468 main.go Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: cert-manager-controller
images: [cert-manager-controller]
cmd: []
source: cert-manager/cert-manager@2d0d7f7f7 cmd/controller/app/options/options.go cmd/controller/app/controller.go
  cmd/controller/app/start.go
metrics:
  - port: 9402
    bind: ["--metrics-listen-address={host}:{port}"]
    tlsOption: --metrics-tls-cert-file
---
name: cert-manager-webhook
images: [cert-manager-webhook]
cmd: []
source: cert-manager/cert-manager@2d0d7f7f7 pkg/webhook/options/options.go pkg/webhook/server/server.go
metrics:
  - since: 1.16.0
    port: 9402
    bind: ["--metrics-listen-address={host}:{port}"]
    tlsOption: --metrics-tls-cert-file
---
name: cert-manager-cainjector
images: [cert-manager-cainjector]
cmd: []
source: cert-manager/cert-manager@2d0d7f7f7 cmd/cainjector/app/options/options.go cmd/cainjector/app/controller.go
metrics:
  - since: 1.16.0
    port: 9402
    bind: ["--metrics-listen-address={host}:{port}"]
    tlsOption: --metrics-tls-cert-file
---
name: cert-manager-csi-driver
images: [cert-manager-csi-driver]
source: cert-manager/csi-driver@4b98b475d3 cmd/app/app.go cmd/app/options/options.go
metrics:
  - bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
---
name: cert-manager-istio-csr
images: [cert-manager-istio-csr]
source: cert-manager/istio-csr@f96fca50b4 cmd/app/app.go cmd/app/options/options.go
metrics:
  - port: 9402
    portFrom: [--metrics-port]
    noBind: it listens on every address, and only the port can be set
---
name: trust-manager
images: [trust-manager]
cmd: []
source: cert-manager/trust-manager@fc1b53ddc cmd/trust-manager/app/app.go cmd/trust-manager/app/options/options.go
metrics:
  - port: 9402
    portFrom: [--metrics-port]
    noBind: it listens on every address, and has only a flag for the port
---
name: chaos-controller-manager
images: [chaos-mesh/chaos-mesh]
program: chaos-controller-manager
source: chaos-mesh/chaos-mesh@608b61e7c1 pkg/config/controller.go cmd/chaos-controller-manager/provider/controller.go
metrics:
  - since: 2.1.0
    port: 10080
    portFrom: [METRICS_PORT]
    bind: ["METRICS_HOST={host}"]
---
name: chaos-daemon
images: [chaos-daemon]
source: chaos-mesh/chaos-mesh@608b61e7c1 cmd/chaos-daemon/main.go pkg/chaosdaemon/server.go
metrics:
  - port: 31766
    portFrom: [--http-port]
    noBind: it listens on every address, and only the port can be set
---
name: cilium-agent
images: [cilium]
program: cilium-agent
source: cilium/cilium@2ec253637 pkg/metrics/registry.go pkg/hubble/metrics/cell/cell.go
  pkg/hubble/metrics/cell/server.go
metrics:
  - port: 9962
    bind: ["--prometheus-serve-addr={host}:{port}"]
    optional: true
  - port: 9965
    bind: ["--hubble-metrics-server={host}:{port}"]
    optional: true
---
name: cilium-operator
images: [cilium/operator, cilium/operator-generic, cilium/operator-aws, cilium/operator-azure, cilium/operator-alibabacloud]
source: cilium/cilium@3b328adaf operator/metrics/metrics.go operator/metrics/cell.go
metrics:
  - port: 9963
    bind: ["--operator-prometheus-serve-addr={host}:{port}"]
    optional: true
---
# The port is the chart's; a config file sets it. Flags override that file.
name: tetragon
images: [cilium/tetragon]
cmd: []
source: cilium/tetragon@4fbfe2d74e cmd/tetragon/main.go cmd/tetragon/conf.go pkg/option/flags.go Dockerfile
metrics:
  - port: 2112
    bind: ["--metrics-server={host}:{port}"]
    optional: true
---
name: tetragon-operator
images: [tetragon-operator]
program: serve
cmd: []
source: cilium/tetragon@4fbfe2d74e operator/cmd/serve/serve.go operator/option/config.go
metrics:
  - since: 1.2.0
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
  - since: 1.1.0
    before: 1.2.0
    port: 2113
    bind: ["--metrics-bind-address={host}:{port}"]
  - since: 1.0.0
    before: 1.1.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
# The flag belongs before `run`, which rejects it.
name: cloudflared
images: [cloudflared]
program: tunnel
cmd: [version]
source: cloudflare/cloudflared@d1df7985 cmd/cloudflared/tunnel/cmd.go cmd/cloudflared/tunnel/subcommands.go
  metrics/metrics.go
metrics:
  - since: 2024.12.0
    port: 20241
    bind:
      - "TUNNEL_METRICS={host}:{port}"
      - {set: "--metrics={host}:{port}", inPlace: true}
    openPaths: [/ready, /healthcheck]
  - before: 2024.12.0
    bind:
      - "TUNNEL_METRICS={host}:{port}"
      - {set: "--metrics={host}:{port}", inPlace: true}
    openPaths: [/ready, /healthcheck]
---
name: cloudnative-pg
images: [cloudnative-pg]
program: controller
cmd: []
source: cloudnative-pg/cloudnative-pg@a95a534db internal/cmd/manager/controller/cmd.go
  internal/cmd/manager/controller/controller.go
metrics:
  - port: 8080
    bind: [{set: "--metrics-bind-address={host}:{port}", since: 1.16.1}]
    tlsOption: METRICS_CERT_DIR
---
name: flux-operator
images: [flux-operator]
cmd: []
source: controlplaneio-fluxcd/flux-operator@17c6aeaddd cmd/operator/main.go Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: coredns
images: [coredns]
cmd: []
source: coredns/coredns@4b26cced32 plugin/metrics/setup.go plugin/metrics/metrics.go coremain/run.go Dockerfile
metrics:
  - port: 9153
    noBind: only the prometheus line of its Corefile sets the address
    optional: true
---
name: crossplane
images: [crossplane]
program: core
cmd: []
source: crossplane/crossplane@2d040d2da cmd/crossplane/core/core.go
metrics:
  - port: 8080
    portFrom: [--metrics-port, METRICS_PORT]
    noBind: it listens on every address, and only the port can be set
---
name: crossplane-rbac-manager
images: [crossplane]
program: rbac
cmd: []
source: crossplane/crossplane@2d040d2da cmd/crossplane/rbac/rbac.go
metrics:
  - port: 8080
    noBind: it listens on every address, on a fixed port
---
name: kafka-exporter
images: [kafka-exporter]
cmd: []
source: danielqsj/kafka_exporter@953e2f1745 kafka_exporter.go Dockerfile
metrics:
  - port: 9308
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/healthz]
    tlsOption: --server.tls.enabled
---
name: datadog-operator
images: [datadoghq/operator]
cmd: []
source: DataDog/datadog-operator@55db53165d cmd/main.go Dockerfile
metrics:
  - port: 8080
    bind: ["-metrics-addr={host}:{port}"]
    authOption: -metrics-secure
---
# Its config file can turn metrics on as well as the flag, which overrides the file.
name: dex
images: [dex]
program: serve
cmd: [dex, serve, /etc/dex/config.docker.yaml]
source: dexidp/dex@11d2eeb5 cmd/dex/serve.go cmd/docker-entrypoint/main.go
metrics:
  - bind: ["--telemetry-addr={host}:{port}"]
    openPaths: [/healthz, /healthz/live, /healthz/ready]
---
name: dragonfly-operator
images: [dragonflydb/operator]
cmd: []
source: dragonflydb/dragonfly-operator@b28637d78d cmd/main.go Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
# Its chart sets the port in a config file, which flags override.
name: eck-operator
images: [eck-operator, eck-operator-ubi, eck-operator-fips, eck-operator-ubi-fips]
cmd: [manager]
source: elastic/cloud-on-k8s@7b93383d8 cmd/manager/main.go pkg/controller/common/operator/flags.go
metrics:
  - portFrom: [--metrics-port, METRICS_PORT]
    bind:
      - {set: "--metrics-host={host}", since: 2.12.0}
      - {set: "METRICS_HOST={host}", since: 2.12.0}
    authOption: --metrics-secure
---
name: x509-certificate-exporter
images: [x509-certificate-exporter]
cmd: []
source: enix/x509-certificate-exporter@53812611ed cmd/x509-certificate-exporter/main.go internal/config/config.go
  internal/server/server.go
metrics:
  - since: 4.0.0
    port: 9793
    bind: ["--listen-address={host}:{port}"]
    openPaths: [/healthz, /readyz]
    tlsOption: --web.config.file
    optional: true
  - before: 4.0.0
    port: 9793
    bind: [{set: "--listen-address={host}:{port}", since: 2.11.0}]
    openPaths: [/healthz]
---
name: envoy-gateway
images: [envoyproxy/gateway]
source: envoyproxy/gateway@d32f282942 internal/metrics/register.go api/v1alpha1/envoygateway_types.go
metrics:
  - port: 19001
    noBind: it listens on every address, on a fixed port
    optional: true
---
name: etcd
images: [etcd]
source: etcd-io/etcd@10998ab90b server/embed/etcd.go
metrics:
  - port: 2379
    bind:
      - {set: "--listen-client-urls=http://{host}:{port}", inPlace: true}
      - {set: "ETCD_LISTEN_CLIENT_URLS=http://{host}:{port}", inPlace: true}
    shared: true
    remedy: make its clients show a certificate, with --client-cert-auth
    authOption: --client-cert-auth
---
name: external-secrets
images: [external-secrets]
cmd: []
source: external-secrets/external-secrets@cc5bfbc22 cmd/controller/root.go cmd/controller/webhook.go
  cmd/controller/certcontroller.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
    authOption: --metrics-auth
    tlsOption: --metrics-secure
---
# `-o webserver.listen_address=HOST` moves it too, but -o also carries every other setting, so `bind` cannot name it.
name: falco
images: [falco, falco-no-driver]
source: falcosecurity/falco@130747499b userspace/falco/configuration.cpp userspace/falco/webserver.cpp
  docker/falco/Dockerfile
metrics:
  - since: 0.38.0
    port: 8765
    noBind: webserver.listen_address in its config file sets the address
    openPaths: [/healthz]
    optional: true
---
name: falcosidekick
images: [falcosidekick]
cmd: []
source: falcosecurity/falcosidekick@8807ab7b0e main.go config.go Dockerfile
metrics:
  - port: 2801
    portFrom: [LISTENPORT]
    bind: ["LISTENADDRESS={host}"]
    openPaths: [/ping, /healthz]
    shared: true
---
name: k8s-metacollector
images: [k8s-metacollector]
program: run
cmd: []
source: falcosecurity/k8s-metacollector@244a3a2939 cmd/collector/run/run.go build/Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
# The image's entrypoint has -listen=0.0.0.0:8080; the last one counts.
name: fastly-exporter
images: [fastly-exporter]
cmd: []
source: fastly/fastly-exporter@93e4004948 cmd/fastly-exporter/main.go Dockerfile
metrics:
  - port: 8080
    bind: [{set: "-listen={host}:{port}", since: 7.0.0}]
---
name: fluent-bit
images: [fluent-bit]
cmd: [/fluent-bit/bin/fluent-bit, -c, /fluent-bit/etc/fluent-bit.conf]
source: fluent/fluent-bit@d55459d492 src/fluent-bit.c src/flb_config.c src/http_server/flb_hs.c dockerfiles/Dockerfile
metrics:
  - port: 2020
    noBind: HTTP_Listen in its config file overrides the command line, so set the address there
    openPaths: [/api/v1/health, /api/v2/health]
    optional: true
---
name: fluent-operator
images: [fluent-operator]
cmd: []
source: fluent/fluent-operator@00625bfdaf cmd/fluent-manager/main.go cmd/fluent-manager/options.go
metrics:
  - since: 3.5.0
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
    auth: true
    authOption: --metrics-secure
  - before: 3.5.0
    port: 8080
    bind: [{set: "--metrics-bind-address={host}:{port}", since: 1.0.0}]
---
name: flagger
images: [flagger]
cmd: []
source: fluxcd/flagger@15bd6ad5 cmd/flagger/main.go pkg/server/server.go
metrics:
  - port: 8080
    portFrom: [-port]
    noBind: it listens on every address, and has only a flag for the port
    openPaths: [/healthz]
---
name: flux-helm-controller
images: [fluxcd/helm-controller]
cmd: []
source: fluxcd/helm-controller@372c34e main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: flux-image-automation-controller
images: [image-automation-controller, fluxcd-image-automation-controller]
cmd: []
source: fluxcd/image-automation-controller@aec0862 main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: flux-image-reflector-controller
images: [image-reflector-controller, fluxcd-image-reflector-controller]
cmd: []
source: fluxcd/image-reflector-controller@cf3258b main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: flux-kustomize-controller
images: [kustomize-controller, fluxcd-kustomize-controller]
cmd: []
source: fluxcd/kustomize-controller@1324b61 main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: flux-notification-controller
images: [fluxcd/notification-controller]
cmd: []
source: fluxcd/notification-controller@0b6fcb1 main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: flux-source-controller
images: [source-controller, fluxcd-source-controller]
cmd: []
source: fluxcd/source-controller@092bcff3 main.go
metrics:
  - port: 8080
    bind:
      - "--metrics-addr={host}:{port}"
      - "METRICS_ADDR={host}:{port}"
---
name: harbor-core
images: [harbor-core]
source: goharbor/harbor@c50c7ddd6e src/lib/metric/server.go src/core/main.go src/lib/config/metadata/metadatalist.go
metrics:
  - port: 9090
    portFrom: [METRIC_PORT]
    noBind: it listens on every address, and only the port can be set
    optional: true
---
# The port is the chart's; a config file sets it.
name: harbor-jobservice
images: [harbor-jobservice]
source: goharbor/harbor@c50c7ddd6e src/lib/metric/server.go src/jobservice/runtime/bootstrap.go
metrics:
  - port: 8001
    noBind: it listens on every address, and only the port can be set
    optional: true
---
# The port is the chart's.
name: harbor-exporter
images: [harbor-exporter]
source: goharbor/harbor@c50c7ddd6e src/cmd/exporter/main.go src/pkg/exporter/exporter.go
metrics:
  - port: 8001
    portFrom: [HARBOR_EXPORTER_PORT]
    noBind: it listens on every address, and only the port can be set
---
name: cadvisor
images: [cadvisor]
cmd: []
source: google/cadvisor@6a0c4f2539 cmd/cadvisor.go cmd/internal/healthz/healthz.go deploy/Dockerfile
  deploy/entrypoint.sh
metrics:
  - port: 8080
    portFrom: [-port]
    bind: ["-listen_ip={host}"]
    openPaths: [/healthz]
    paths: [/api/v2.1/stats]
---
name: alloy
images: [grafana/alloy]
program: run
source: grafana/alloy@66ebea856d internal/alloycli/cmd_run.go internal/service/http/http.go
metrics:
  - port: 12345
    host: 127.0.0.1
    bind: ["--server.http.listen-addr={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    shared: true
---
name: grafana
images: [grafana]
source: grafana/grafana@003959c701 pkg/api/http_server.go
metrics:
  - port: 3000
    portFrom: [GF_SERVER_HTTP_PORT]
    bind: ["GF_SERVER_HTTP_ADDR={host}"]
    openPaths: [/healthz, /api/health]
    offWhen: [GF_METRICS_ENABLED=false]
    shared: true
    remedy: guard just its metrics with GF_METRICS_BASIC_AUTH_USERNAME and GF_METRICS_BASIC_AUTH_PASSWORD
---
name: grafana-operator
images: [grafana-operator]
cmd: []
source: grafana/grafana-operator@60d3ebd2b2 main.go .ko.yaml
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
# The runner's and the starter's images have the same path, with other tags.
name: k6-operator
images: [grafana/k6-operator]
program: manager
source: grafana/k6-operator@e2c9571ac4 cmd/main.go
metrics:
  - port: 8080
    bind:
      - {set: "--metrics-bind-address={host}:{port}", since: 0.0.22}
      - {set: "--metrics-addr={host}:{port}", before: 0.0.22}
---
# The port is the chart's; a config file sets it. Flags override that file.
name: promtail
images: [promtail]
cmd: [-config.file=/etc/promtail/config.yml]
source: grafana/loki@d4e637cebb clients/cmd/promtail/main.go clients/pkg/promtail/server/server.go pkg/util/cfg/cfg.go
  vendor/github.com/grafana/dskit/server/server.go clients/cmd/promtail/Dockerfile
metrics:
  - port: 3101
    portFrom: [-server.http-listen-port]
    bind: ["-server.http-listen-address={host}"]
    openPaths: [/ready]
    offWhen: [-server.disable]
    optional: true
---
name: loki
images: [grafana/loki]
source: grafana/loki@65e30f8488 pkg/loki/loki.go vendor/github.com/grafana/dskit/server/server.go
metrics:
  - port: 3100
    portFrom: [-server.http-listen-port]
    bind: ["-server.http-listen-address={host}"]
    openPaths: [/ready]
    shared: true
---
name: loki-canary
images: [loki-canary]
source: grafana/loki@65e30f8488 cmd/loki-canary/main.go
metrics:
  - port: 3500
    portFrom: [-port]
    noBind: it listens on every address, and only the port can be set
---
name: vault-secrets-operator
images: [vault-secrets-operator]
cmd: []
source: hashicorp/vault-secrets-operator@9b840a5a main.go
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: hcloud-csi-driver
images: [hcloud-csi-driver]
source: hetznercloud/csi-driver@53ead0b2b8 internal/app/app.go
metrics:
  - port: 9189
    bind: ["METRICS_ENDPOINT={host}:{port}"]
    offWhen: [ENABLE_METRICS=false]
---
# The port also serves /debug, without authentication to callers on loopback. Grant scrapers only /metrics.
name: istiod
images: [istio/pilot]
cmd: []
source: istio/istio@86c9f01fd73 pilot/cmd/pilot-discovery/app/cmd.go pilot/pkg/bootstrap/monitoring.go
  pilot/pkg/xds/debug.go
metrics:
  - port: 15014
    bind: ["--monitoringAddr={host}:{port}"]
---
name: jaeger-operator
images: [jaeger-operator]
program: start
cmd: []
source: jaegertracing/jaeger-operator@87d8ae049d pkg/cmd/start/main.go pkg/cmd/start/bootstrap.go
metrics:
  - port: 8383
    portFrom: [--metrics-port]
    bind: ["--metrics-host={host}"]
---
name: version-checker
images: [version-checker]
cmd: []
source: jetstack/version-checker@5dc00d7 cmd/app/options.go cmd/app/app.go
metrics:
  - port: 8080
    bind: ["--metrics-serving-address={host}:{port}"]
    openPaths: [/healthz, /readyz]
---
name: configmap-reload
images: [configmap-reload]
cmd: []
source: jimmidyson/configmap-reload@0ec4d67961 configmap-reload.go Dockerfile
metrics:
  - port: 9533
    bind: ["--web.listen-address={host}:{port}"]
---
name: k8ssandra-operator
images: [k8ssandra-operator]
cmd: []
source: k8ssandra/k8ssandra-operator@9e3d1b51d2 main.go Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: k8up
images: [k8up]
program: operator
cmd: []
source: k8up-io/k8up@80a2ae8c41 cmd/operator/main.go
metrics:
  - port: 8080
    bind:
      - "--metrics-bindaddress={host}:{port}"
      - "BACKUP_METRICS_BINDADDRESS={host}:{port}"
---
# It reads no variables if it finds a config file, by default conf/rabbitmq.conf.
name: rabbitmq-exporter
images: [kbudde/rabbitmq-exporter]
cmd: []
source: kbudde/rabbitmq_exporter@4dcae0489d main.go config.go Dockerfile
metrics:
  - port: 9419
    portFrom: [PUBLISH_PORT]
    bind: [{set: "PUBLISH_ADDR={host}", since: 0.26.0}]
    noBindWhen: [-config-file]
    openPaths: [/, /health]
---
name: keda-operator
images: [keda]
cmd: []
source: kedacore/keda@8b4f083ca cmd/operator/main.go
metrics:
  - port: 8080
    bind:
      - {set: "--metrics-bind-address={host}:{port}", since: 2.5.0}
      - {set: "--metrics-addr={host}:{port}", since: 2.0.0, before: 2.5.0}
    offWhen: [--enable-prometheus-metrics=false]
---
name: keda-metrics-apiserver
images: [keda-metrics-apiserver]
cmd: []
source: kedacore/keda@8b4f083ca cmd/adapter/main.go
metrics:
  - since: 2.9.0
    port: 8080
    portFrom: [--port]
    noBind: it listens on every address, and has only a flag for the port
---
name: keda-admission-webhooks
images: [keda-admission-webhooks]
cmd: []
source: kedacore/keda@8b4f083ca cmd/webhooks/main.go
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: knative-serving
images: [serving/cmd/activator, serving/cmd/autoscaler, serving/cmd/controller, serving/cmd/webhook]
source: knative/serving@98e5ef90aa vendor/knative.dev/pkg/observability/metrics/prometheus/server.go
metrics:
  - port: 9090
    portFrom: [METRICS_PROMETHEUS_PORT]
    bind: ["METRICS_PROMETHEUS_HOST={host}"]
    tlsOption: METRICS_PROMETHEUS_TLS_CERT
    optional: true
---
name: kong-ingress-controller
images: [kong/kubernetes-ingress-controller]
cmd: []
source: Kong/kubernetes-ingress-controller@1fa68f864 internal/cmd/rootcmd/config/cli.go internal/cmd/rootcmd/env.go
  internal/manager/setup.go
metrics:
  - port: 10255
    bind:
      - "--metrics-bind-address={host}:{port}"
      - "CONTROLLER_METRICS_BIND_ADDRESS={host}:{port}"
---
name: kserve-controller
images: [kserve-controller]
cmd: []
source: kserve/kserve@aaac4e294d cmd/manager/main.go Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: kserve-llmisvc-controller
images: [llmisvc-controller]
source: kserve/kserve@aaac4e294d cmd/llmisvc/main.go
metrics:
  - port: 8443
    bind: ["--metrics-addr={host}:{port}"]
    auth: true
    authOption: --metrics-secure
---
name: logging-operator
images: [kube-logging/logging-operator, banzaicloud/logging-operator]
cmd: []
source: kube-logging/logging-operator@51679aa50c main.go Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: kube-vip
images: [kube-vip, kube-vip-iptables]
program: manager
cmd: []
source: kube-vip/kube-vip@bee5cfe cmd/kube-vip.go pkg/kubevip/config_environment.go
metrics:
  - port: 2112
    bind:
      - {set: "prometheus_server={host}:{port}", outranks: true}
      - "--prometheusHTTPServer={host}:{port}"
    emptyIsOff: true
---
name: spark-operator-controller
images: [spark-operator, spark-operator/controller]
program: controller
cmd: []
source: kubeflow/spark-operator@38082f33 cmd/operator/controller/start.go
metrics:
  - since: 2.0.0
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
    tlsOption: --secure-metrics
---
name: spark-operator-webhook
images: [spark-operator, spark-operator/controller]
program: webhook
cmd: []
source: kubeflow/spark-operator@38082f33 cmd/operator/webhook/start.go
metrics:
  - since: 2.0.0
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
    tlsOption: --secure-metrics
---
name: kubeflow-training-operator
images: [kubeflow/training-operator, kubeflow/training-v1/training-operator]
cmd: []
source: kubeflow/trainer@c77ee3ff4d cmd/training-operator.v1/main.go build/images/training-operator/Dockerfile
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: kured
images: [kured]
cmd: []
source: kubereboot/kured@51220cc77 cmd/kured/main.go
metrics:
  - port: 8080
    portFrom: [--metrics-port, KURED_METRICS_PORT]
    bind:
      - {set: "--metrics-host={host}", since: 1.14.0}
      - {set: "KURED_METRICS_HOST={host}", since: 1.23.0}
---
name: csi-driver-smb
images: [smbplugin, csi/smb-csi]
cmd: []
source: kubernetes-csi/csi-driver-smb@59dce96e1 cmd/smbplugin/main.go
metrics:
  - before: 1.11.0
    port: 29644
    bind: ["--metrics-address={host}:{port}"]
  - since: 1.11.0
    bind: ["--metrics-address={host}:{port}"]
    onWhen: [--metrics-address]
---
name: csi-attacher
images: [csi-attacher]
cmd: []
source: kubernetes-csi/external-attacher@f395fb4f cmd/csi-attacher/main.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--http-endpoint]
  - bind: ["--metrics-address={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--metrics-address]
---
# The CSI sidecars exit if both flags are set, so each has an entry of its own.
name: csi-provisioner
images: [csi-provisioner]
cmd: []
source: kubernetes-csi/external-provisioner@34c6fc214 cmd/csi-provisioner/csi-provisioner.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--http-endpoint]
  - bind: ["--metrics-address={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--metrics-address]
---
name: csi-resizer
images: [csi-resizer]
cmd: []
source: kubernetes-csi/external-resizer@314a8de6 cmd/csi-resizer/main.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--http-endpoint]
  - bind: ["--metrics-address={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--metrics-address]
---
name: csi-snapshotter
images: [csi-snapshotter]
cmd: []
source: kubernetes-csi/external-snapshotter@78e32cd84 cmd/csi-snapshotter/main.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--http-endpoint]
  - bind: ["--metrics-address={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--metrics-address]
---
name: snapshot-controller
images: [sig-storage/snapshot-controller, k8scsi/snapshot-controller]
cmd: []
source: kubernetes-csi/external-snapshotter@78e32cd84 cmd/snapshot-controller/main.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    openPaths: [/healthz/leader-election]
    onWhen: [--http-endpoint]
---
name: csi-livenessprobe
images: [livenessprobe]
cmd: []
source: kubernetes-csi/livenessprobe@d2d15a5e cmd/livenessprobe/main.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    openPaths: [/healthz]
    onWhen: [--http-endpoint]
  - bind: ["--metrics-address={host}:{port}"]
    onWhen: [--metrics-address]
---
name: aws-ebs-csi-driver
images: [aws-ebs-csi-driver]
cmd: []
source: kubernetes-sigs/aws-ebs-csi-driver@429e202e cmd/main.go pkg/driver/options.go pkg/metrics/metrics.go
metrics:
  - bind: ["--http-endpoint={host}:{port}"]
    onWhen: [--http-endpoint]
    tlsOption: --metrics-cert-file
---
name: aws-load-balancer-controller
images: [aws-load-balancer-controller]
cmd: []
source: kubernetes-sigs/aws-load-balancer-controller@225f44568 pkg/config/runtime_config.go
metrics:
  - port: 8080
    bind: ["--metrics-bind-addr={host}:{port}"]
---
name: cluster-api
images: [cluster-api-controller]
cmd: []
source: kubernetes-sigs/cluster-api@ae7ff047db util/flags/manager.go core/main.go
metrics:
  - since: 1.6.0
    port: 8443
    bind: ["--diagnostics-address={host}:{port}"]
    auth: true
  - before: 1.6.0
    port: 8080
    host: localhost
    bind: ["--metrics-bind-addr={host}:{port}"]
---
name: cluster-api-kubeadm-bootstrap
images: [kubeadm-bootstrap-controller]
cmd: []
source: kubernetes-sigs/cluster-api@ae7ff047db util/flags/manager.go bootstrap/kubeadm/main.go
metrics:
  - since: 1.6.0
    port: 8443
    bind: ["--diagnostics-address={host}:{port}"]
    auth: true
  - before: 1.6.0
    port: 8080
    host: localhost
    bind: ["--metrics-bind-addr={host}:{port}"]
---
name: cluster-api-kubeadm-control-plane
images: [kubeadm-control-plane-controller]
cmd: []
source: kubernetes-sigs/cluster-api@ae7ff047db util/flags/manager.go controlplane/kubeadm/main.go
metrics:
  - since: 1.6.0
    port: 8443
    bind: ["--diagnostics-address={host}:{port}"]
    auth: true
  - before: 1.6.0
    port: 8080
    host: localhost
    bind: ["--metrics-bind-addr={host}:{port}"]
---
name: descheduler
images: [descheduler]
cmd: [/bin/descheduler, --help]
source: kubernetes-sigs/descheduler@7d2b28bf2 cmd/descheduler/app/options/options.go cmd/descheduler/app/server.go
metrics:
  - port: 10258
    portFrom: [--secure-port]
    bind: ["--bind-address={host}"]
    openPaths: [/healthz]
    offWhen: [--disable-metrics=true]
    tls: true
---
name: external-dns
images: [external-dns]
cmd: []
source: kubernetes-sigs/external-dns@2bf1bf8af pkg/apis/externaldns/types.go controller/execute.go
metrics:
  - port: 7979
    bind:
      - "--metrics-address={host}:{port}"
      - "EXTERNAL_DNS_METRICS_ADDRESS={host}:{port}"
    openPaths: [/healthz]
---
name: jobset
images: [jobset/jobset]
cmd: []
source: kubernetes-sigs/jobset@08dfbdfd68 main.go Dockerfile
metrics:
  - since: 0.8.1
    port: 8443
    bind: ["--metrics-bind-address={host}:{port}"]
    auth: true
---
name: karpenter
images: [karpenter/controller]
cmd: []
source: kubernetes-sigs/karpenter@226646810 pkg/operator/operator.go pkg/operator/options/options.go
metrics:
  - since: 1.0.0
    port: 8080
    portFrom: [--metrics-port, METRICS_PORT]
    noBind: it listens on every address, and has only a flag for the port
  - since: 0.29.0
    before: 1.0.0
    port: 8000
    portFrom: [--metrics-port, METRICS_PORT]
    noBind: it listens on every address, and has only a flag for the port
---
name: kueue
images: [kueue]
cmd: []
source: kubernetes-sigs/kueue@ff69552e79 cmd/kueue/main.go apis/config/v1beta2/defaults.go
metrics:
  - since: 0.11.0
    port: 8443
    noBind: only its config file sets the address
    auth: true
  - before: 0.11.0
    port: 8080
    noBind: only its config file sets the address
---
name: metrics-server
images: [metrics-server]
cmd: []
source: kubernetes-sigs/metrics-server@5ed5d3a2cf cmd/metrics-server/app/options/options.go pkg/server/config.go
  Dockerfile
metrics:
  - port: 443
    portFrom: [--secure-port]
    bind: ["--bind-address={host}"]
    shared: true
    auth: true
---
name: nfd-master
images: [node-feature-discovery]
program: nfd-master
cmd: []
source: kubernetes-sigs/node-feature-discovery@76e6cc8cc cmd/nfd-master/main.go pkg/nfd-master/nfd-master.go
metrics:
  - since: 0.18.0
    port: 8080
    portFrom: [-port]
    noBind: it listens on every address, and only the port can be set
    openPaths: [/healthz]
  - since: 0.14.0
    before: 0.18.0
    port: 8081
    portFrom: [-metrics]
    noBind: it listens on every address, and only the port can be set
---
name: nfd-worker
images: [node-feature-discovery]
program: nfd-worker
cmd: []
source: kubernetes-sigs/node-feature-discovery@76e6cc8cc cmd/nfd-worker/main.go pkg/nfd-worker/nfd-worker.go
metrics:
  - since: 0.18.0
    port: 8080
    portFrom: [-port]
    noBind: it listens on every address, and only the port can be set
    openPaths: [/healthz]
  - since: 0.14.0
    before: 0.18.0
    port: 8081
    portFrom: [-metrics]
    noBind: it listens on every address, and only the port can be set
---
name: nfd-gc
images: [node-feature-discovery]
program: nfd-gc
cmd: []
source: kubernetes-sigs/node-feature-discovery@76e6cc8cc cmd/nfd-gc/main.go pkg/nfd-gc/nfd-gc.go
metrics:
  - since: 0.18.0
    port: 8080
    portFrom: [-port]
    noBind: it listens on every address, and only the port can be set
    openPaths: [/healthz]
  - since: 0.15.0
    before: 0.18.0
    port: 8081
    portFrom: [-metrics]
    noBind: it listens on every address, and only the port can be set
---
name: nfd-topology-updater
images: [node-feature-discovery]
program: nfd-topology-updater
cmd: []
source: kubernetes-sigs/node-feature-discovery@76e6cc8cc cmd/nfd-topology-updater/main.go
  pkg/nfd-topology-updater/nfd-topology-updater.go
metrics:
  - since: 0.18.0
    port: 8080
    portFrom: [-port]
    noBind: it listens on every address, and only the port can be set
    openPaths: [/healthz]
  - since: 0.14.0
    before: 0.18.0
    port: 8081
    portFrom: [-metrics]
    noBind: it listens on every address, and only the port can be set
---
name: prometheus-adapter
images: [prometheus-adapter]
cmd: []
source: kubernetes-sigs/prometheus-adapter@01919d0ef1 cmd/adapter/adapter.go Dockerfile
metrics:
  - port: 443
    portFrom: [--secure-port]
    bind: ["--bind-address={host}"]
    shared: true
    auth: true
---
name: secrets-store-csi-driver
images: [csi-secrets-store/driver]
cmd: []
source: kubernetes-sigs/secrets-store-csi-driver@0aad886f7 cmd/secrets-store-csi-driver/main.go
metrics:
  - port: 8095
    bind: ["--metrics-addr={host}:{port}"]
---
name: cluster-autoscaler
images: [cluster-autoscaler]
cmd: [/cluster-autoscaler]
source: kubernetes/autoscaler@35e8a2804 cluster-autoscaler/main.go cluster-autoscaler/config/flags/flags.go
metrics:
  - port: 8085
    bind: ["--address={host}:{port}"]
    openPaths: [/health-check]
---
name: vpa-recommender
images: [vpa-recommender]
cmd: []
cmdSince: 1.3.0
source: kubernetes/autoscaler@55c37cd5e vertical-pod-autoscaler/pkg/recommender/config/config.go
  vertical-pod-autoscaler/pkg/utils/server/server.go
metrics:
  - port: 8942
    bind: ["--address={host}:{port}"]
    openPaths: [/health-check]
---
name: vpa-updater
images: [vpa-updater]
cmd: []
cmdSince: 1.3.0
source: kubernetes/autoscaler@55c37cd5e vertical-pod-autoscaler/pkg/updater/config/config.go
  vertical-pod-autoscaler/pkg/utils/server/server.go
metrics:
  - port: 8943
    bind: ["--address={host}:{port}"]
    openPaths: [/health-check]
---
name: vpa-admission-controller
images: [vpa-admission-controller]
cmd: []
cmdSince: 1.3.0
source: kubernetes/autoscaler@55c37cd5e vertical-pod-autoscaler/pkg/admission-controller/config/config.go
  vertical-pod-autoscaler/pkg/admission-controller/main.go vertical-pod-autoscaler/pkg/utils/server/server.go
metrics:
  - port: 8944
    bind: ["--address={host}:{port}"]
    openPaths: [/health-check]
  - before: 1.3.0
    port: 8000
    portFrom: [--port]
    noBind: the webhook's port also serves the metrics
    shared: true
---
# With metrics off, /metrics still answers, but only with Go's and the process's own.
name: ingress-nginx
images: [ingress-nginx/controller, ingress-nginx/controller-chroot]
cmd: [/nginx-ingress-controller]
source: kubernetes/ingress-nginx@0a5901f3c pkg/flags/flags.go cmd/nginx/main.go pkg/metrics/handler.go
metrics:
  - before: 1.12.0
    port: 10254
    portFrom: [--healthz-port]
    bind: [{set: "--healthz-host={host}", since: 1.0.1}]
    openPaths: [/healthz]
    offWhen: [--enable-metrics=false]
  - since: 1.12.0
    port: 10254
    portFrom: [--healthz-port]
    bind: [{set: "--healthz-host={host}", since: 1.0.1}]
    openPaths: [/healthz]
    onWhen: [--enable-metrics=true]
---
name: kube-state-metrics
images: [kube-state-metrics]
cmd: []
source: kubernetes/kube-state-metrics@c92fe0c5ce pkg/options/options.go pkg/app/server.go Dockerfile
metrics:
  - port: 8080
    portFrom: [--port]
    bind: ["--host={host}"]
    noBindWhen: [--config]
    openPaths: [/healthz, /livez]
    authOption: --auth-filter
    tlsOption: --tls-config
  - port: 8081
    portFrom: [--telemetry-port]
    bind: ["--telemetry-host={host}"]
    noBindWhen: [--config]
    openPaths: [/readyz]
    authOption: --auth-filter
    tlsOption: --tls-config
---
name: node-problem-detector
images: [node-problem-detector]
cmd: []
source: kubernetes/node-problem-detector@6632ca6714 cmd/options/options.go
  pkg/exporters/prometheusexporter/prometheus_exporter.go Dockerfile
metrics:
  - port: 20257
    host: 127.0.0.1
    portFrom: [--prometheus-port]
    bind: ["--prometheus-address={host}"]
    offWhen: [--prometheus-port=0]
---
name: kyverno-admission-controller
images: [kyverno]
cmd: []
source: kyverno/kyverno@ee97ce0953 cmd/internal/flag.go cmd/internal/metrics.go cmd/kyverno/main.go
metrics:
  - before: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    noBind: before 1.16 it listens on every address, and has only a flag for the port
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
  - since: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    bind: ["--metricsHost={host}"]
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
    tlsOption: --metricsTLSSecretName
  - since: 1.14.0
    port: 8080
    bind: [{set: "--controllerRuntimeMetricsAddress={host}:{port}", since: 1.14.4}]
---
name: kyverno-background-controller
images: [kyverno/background-controller]
cmd: []
source: kyverno/kyverno@ee97ce0953 cmd/internal/flag.go cmd/internal/metrics.go cmd/background-controller/main.go
metrics:
  - before: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    noBind: before 1.16 it listens on every address, and has only a flag for the port
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
  - since: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    bind: ["--metricsHost={host}"]
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
    tlsOption: --metricsTLSSecretName
  - since: 1.15.0
    port: 8080
    bind: ["--controllerRuntimeMetricsAddress={host}:{port}"]
---
name: kyverno-cleanup-controller
images: [kyverno/cleanup-controller]
cmd: []
source: kyverno/kyverno@ee97ce0953 cmd/internal/flag.go cmd/internal/metrics.go cmd/cleanup-controller/main.go
metrics:
  - before: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    noBind: before 1.16 it listens on every address, and has only a flag for the port
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
  - since: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    bind: ["--metricsHost={host}"]
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
    tlsOption: --metricsTLSSecretName
---
name: kyverno-reports-controller
images: [kyverno/reports-controller]
cmd: []
source: kyverno/kyverno@ee97ce0953 cmd/internal/flag.go cmd/internal/metrics.go cmd/reports-controller/main.go
metrics:
  - before: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    noBind: before 1.16 it listens on every address, and has only a flag for the port
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
  - since: 1.16.0
    port: 8000
    portFrom: [--metricsPort]
    bind: ["--metricsHost={host}"]
    offWhen: [--disableMetrics=true, --otelConfig=grpc]
    tlsOption: --metricsTLSSecretName
---
name: policy-reporter
images: [policy-reporter]
cmd: []
source: kyverno/policy-reporter@4e5e05b8 cmd/run.go pkg/api/server.go pkg/config/load.go
metrics:
  - since: 3.0.0
    port: 8001
    portFrom: [--port, -p]
    noBind: it listens on every address, and only the port can be set
    openPaths: [/healthz, /ready]
    onWhen: [--metrics-enabled=true, METRICS_ENABLED=true]
    shared: true
  - before: 3.0.0
    port: 8080
    portFrom: [--port, -p]
    noBind: it listens on every address, and only the port can be set
    openPaths: [/healthz, /ready]
    onWhen: [--metrics-enabled=true]
    shared: true
---
name: linkerd-destination
images: [linkerd/controller]
program: destination
cmd: []
source: linkerd/linkerd2@b24cd40598 controller/cmd/destination/main.go pkg/admin/admin.go
metrics:
  - port: 9996
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-identity
images: [linkerd/controller]
program: identity
cmd: []
source: linkerd/linkerd2@b24cd40598 controller/cmd/identity/main.go pkg/admin/admin.go
metrics:
  - port: 9990
    bind: ["-admin-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-proxy-injector
images: [linkerd/controller]
program: proxy-injector
cmd: []
source: linkerd/linkerd2@b24cd40598 controller/cmd/proxy-injector/main.go pkg/admin/admin.go
metrics:
  - port: 9995
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-sp-validator
images: [linkerd/controller]
program: sp-validator
cmd: []
source: linkerd/linkerd2@b24cd40598 controller/cmd/sp-validator/main.go pkg/admin/admin.go
metrics:
  - port: 9997
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-service-mirror
images: [linkerd/controller]
program: service-mirror
cmd: []
source: linkerd/linkerd2@b24cd40598 multicluster/cmd/service-mirror/main.go pkg/admin/admin.go
metrics:
  - port: 9999
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-metrics-api
images: [linkerd/metrics-api]
cmd: []
source: linkerd/linkerd2@b24cd40598 viz/metrics-api/cmd/main.go pkg/admin/admin.go
metrics:
  - port: 9995
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-tap
images: [linkerd/tap]
program: api
cmd: []
source: linkerd/linkerd2@b24cd40598 viz/tap/api/main.go pkg/admin/admin.go
metrics:
  - port: 9998
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-tap-injector
images: [linkerd/tap]
program: injector
cmd: []
source: linkerd/linkerd2@b24cd40598 viz/tap/injector/main.go pkg/admin/admin.go
metrics:
  - port: 9995
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
name: linkerd-web
images: [linkerd/web]
cmd: []
source: linkerd/linkerd2@b24cd40598 web/main.go pkg/admin/admin.go
metrics:
  - port: 9994
    bind: ["-metrics-addr={host}:{port}"]
    openPaths: [/ping, /ready]
---
# The flag and the paths are in olix0r/kubert@f46649ed7c kubert/src/admin.rs.
name: linkerd-policy-controller
images: [linkerd/controller]
program: linkerd-policy-controller
cmd: []
source: linkerd/linkerd2@b24cd40598 policy-controller/runtime/src/args.rs
  charts/linkerd-control-plane/templates/destination.yaml
metrics:
  - port: 8080
    bind: ["--admin-addr={host}:{port}"]
    openPaths: [/live, /ready]
---
# LINKERD2_PROXY_ADMIN_LISTEN_ADDR would move it, but behind a proxy every caller comes from loopback.
name: linkerd-proxy
images: [linkerd/proxy]
source: linkerd/linkerd2-proxy@29637b64f6 linkerd/app/src/env.rs linkerd/app/admin/src/server.rs
metrics:
  - port: 4191
    noBind: its admin port trusts callers on loopback with /shutdown and its logs, so use Linkerd's own policy
    openPaths: [/live, /ready]
    shared: true
---
name: longhorn-manager
images: [longhorn-manager]
program: daemon
cmd: [launch-manager]
source: longhorn/longhorn-manager@832023824 app/daemon.go api/router.go types/types.go
metrics:
  - port: 9500
    noBind: its metrics are a path of its API, which listens on the pod's IP only
    shared: true
---
name: apache-exporter
images: [apache-exporter]
cmd: []
source: Lusitaniae/apache_exporter@d9b06987e5 apache_exporter.go Dockerfile
metrics:
  - port: 9117
    bind:
      - {set: "--web.listen-address={host}:{port}", since: 1.0.0}
      - {set: "--telemetry.address={host}:{port}", before: 1.0.0}
    openPaths: [/]
    tlsOption: --web.config.file
---
name: mariadb-operator
images: [mariadb-operator]
cmd: []
source: mariadb-operator/mariadb-operator@8970edf8 cmd/controller/main.go cmd/controller/webhook.go
  cmd/controller/cert_controller.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: metallb-controller
images: [metallb/controller]
cmd: []
source: metallb/metallb@85bfb4f0e controller/main.go internal/k8s/k8s.go
metrics:
  - before: 0.16.0
    port: 7472
    portFrom: [--port]
    noBind: it listens on every address, and has only a flag for the port
  - since: 0.16.0
    port: 9120
    portFrom: [--port]
    noBind: it listens on every address, and has only a flag for the port
    auth: true
---
name: metallb-speaker
images: [metallb/speaker]
cmd: []
source: metallb/metallb@85bfb4f0e speaker/main.go internal/k8s/k8s.go
metrics:
  - before: 0.16.0
    port: 7472
    portFrom: [--port]
    bind:
      - "--host={host}"
      - "METALLB_HOST={host}"
  - since: 0.16.0
    port: 9120
    portFrom: [--port]
    noBind: it listens on every address, and has only a flag for the port
    auth: true
---
name: prometheus-nats-exporter
images: [prometheus-nats-exporter, bitnami/nats-exporter, bitnamilegacy/nats-exporter]
source: nats-io/prometheus-nats-exporter@2fdbfd7eb2 main.go exporter/exporter.go
metrics:
  - port: 7777
    portFrom: [-port, -p]
    bind: ["-addr={host}", {set: "-a={host}", inPlace: true}]
    tlsOption: -tlscert
---
name: process-exporter
images: [process-exporter]
cmd: []
source: ncabatoff/process-exporter@e52ab0a1c0 cmd/process-exporter/main.go Dockerfile
metrics:
  - port: 9256
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
---
name: nginx-ingress
images: [nginx/nginx-ingress]
source: nginx/kubernetes-ingress@0eb3072d14 cmd/nginx-ingress/flags.go internal/metrics/listener.go
metrics:
  - port: 9113
    portFrom: [-prometheus-metrics-listen-port]
    noBind: it listens on every address, and only the port can be set
    onWhen: [-enable-prometheus-metrics=true]
    tlsOption: -prometheus-tls-secret
---
name: nginx-gateway-fabric
images: [nginx-gateway-fabric]
program: controller
source: nginx/nginx-gateway-fabric@e55bfe3396 cmd/gateway/commands.go internal/controller/manager.go
metrics:
  - port: 9113
    portFrom: [--metrics-port]
    noBind: it listens on every address, and only the port can be set
    offWhen: [--metrics-disable]
    tlsOption: --metrics-secure-serving
---
# Bitnami's image was read in bitnami/containers@00c635f217.
name: nginx-prometheus-exporter
images: [nginx-prometheus-exporter, bitnami/nginx-exporter, bitnamilegacy/nginx-exporter]
cmd: []
source: nginx/nginx-prometheus-exporter@9956da7073 exporter.go build/Dockerfile
metrics:
  - port: 9113
    bind:
      - "--web.listen-address={host}:{port}"
      - {set: "LISTEN_ADDRESS={host}:{port}", since: 1.2.0}
      - {set: "LISTEN_ADDRESS={host}:{port}", before: 1.0.0}
    openPaths: [/]
    tlsOption: --web.config.file
---
name: dcgm-exporter
images: [dcgm-exporter]
cmd: []
source: NVIDIA/dcgm-exporter@d5e5f510a1 pkg/cmd/app.go internal/pkg/server/server.go docker/Dockerfile
metrics:
  - port: 9400
    bind:
      - "DCGM_EXPORTER_LISTEN={host}:{port}"
      - "--address={host}:{port}"
      - "-a={host}:{port}"
    openPaths: [/health]
---
name: gpu-operator
images: [gpu-operator]
program: gpu-operator
cmd: []
source: NVIDIA/gpu-operator@a22dbf671 cmd/gpu-operator/main.go
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: oauth2-proxy
images: [oauth2-proxy]
cmd: []
source: oauth2-proxy/oauth2-proxy@14af2951e pkg/apis/options/legacy_options.go oauthproxy.go main.go
metrics:
  - bind:
      - "--metrics-address={host}:{port}"
      - "OAUTH2_PROXY_METRICS_ADDRESS={host}:{port}"
    onWhen: [--metrics-address, OAUTH2_PROXY_METRICS_ADDRESS]
---
# Bitnami's image was read in bitnami/containers@0318e5bd71.
name: redis-exporter
images: [redis_exporter, redis-exporter]
cmd: []
source: oliver006/redis_exporter@cd5941f161 main.go exporter/exporter.go exporter/http.go Dockerfile
metrics:
  - port: 9121
    bind:
      - "--web.listen-address={host}:{port}"
      - "REDIS_EXPORTER_WEB_LISTEN_ADDRESS={host}:{port}"
    openPaths: [/, /health]
    paths: [/scrape]
    tlsOption: --tls-server-cert-file
---
name: gatekeeper
images: [gatekeeper]
cmd: []
source: open-policy-agent/gatekeeper@dd8507eb9 pkg/metrics/exporters/prometheus/prometheus_exporter.go
  pkg/metrics/registry/registry.go main.go
metrics:
  - port: 8888
    portFrom: [--prometheus-port]
    noBind: it listens on every address, and has only a flag for the port
  - bind: ["--metrics-addr={host}:{port}"]
    onWhen: [--metrics-addr]
---
name: opentelemetry-operator
images: [opentelemetry-operator]
cmd: []
source: open-telemetry/opentelemetry-operator@be8944414a internal/config/cli.go internal/config/env.go
  internal/config/config.go internal/operator/setup.go Dockerfile
metrics:
  - before: 0.142.0
    port: 8080
    bind:
      - "--metrics-addr={host}:{port}"
      - {set: "METRICS_ADDR={host}:{port}", since: 0.129.1}
  - since: 0.142.0
    port: 8443
    bind:
      - "--metrics-addr={host}:{port}"
      - {set: "METRICS_ADDR={host}:{port}", since: 0.129.1}
    auth: true
    authOption: --metrics-secure
---
name: opensearch-operator
images: [opensearch-operator]
cmd: []
source: opensearch-project/opensearch-k8s-operator@ef6502ab27 opensearch-operator/main.go opensearch-operator/Dockerfile
metrics:
  - since: 3.0.0
    port: 8443
    bind: ["--metrics-bind-address={host}:{port}"]
    auth: true
  - before: 3.0.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: opstree-redis-operator
images: [opstree/redis-operator, ot-container-kit/redis-operator/redis-operator]
program: manager
cmd: []
source: OT-CONTAINER-KIT/redis-operator@5dd04e1741 internal/cmd/manager/cmd.go
metrics:
  - port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
    authOption: --metrics-secure
---
# Bitnami's image was read in bitnami/containers@04296e7353.
name: mongodb-exporter
images: [mongodb_exporter, bitnami/mongodb-exporter, bitnamilegacy/mongodb-exporter]
cmd: []
source: percona/mongodb_exporter@12667a157f main.go exporter/server.go Dockerfile
metrics:
  - port: 9216
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    paths: [/scrape, /scrapeall]
---
name: percona-server-mongodb-operator
images: [percona-server-mongodb-operator]
program: percona-server-mongodb-operator
source: percona/percona-server-mongodb-operator@b15af50030 cmd/manager/main.go deploy/operator.yaml
metrics:
  - since: 1.12.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: percona-xtradb-cluster-operator
images: [percona-xtradb-cluster-operator]
program: percona-xtradb-cluster-operator
source: percona/percona-xtradb-cluster-operator@b3b0b10a7c cmd/manager/main.go deploy/operator.yaml
metrics:
  - since: 1.11.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: capsule
images: [projectcapsule/capsule]
source: projectcapsule/capsule@65a4e19e02 cmd/controller/main.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
    authOption: --metrics-secure
---
name: contour
images: [contour]
program: serve
cmd: []
source: projectcontour/contour@31c4bb38e cmd/contour/serve.go cmd/contour/servecontext.go internal/httpsvc/http.go
metrics:
  - port: 8000
    portFrom: [--http-port]
    noBind: its health listener stays on the same port, so --http-address alone makes the two collide
    openPaths: [/health, /healthz]
---
name: contour-gateway-provisioner
images: [contour]
program: gateway-provisioner
cmd: []
source: projectcontour/contour@31c4bb38e cmd/contour/gatewayprovisioner.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
---
name: elasticsearch-exporter
images: [elasticsearch-exporter]
cmd: []
source: prometheus-community/elasticsearch_exporter@9bc4295ddd main.go Dockerfile
metrics:
  - port: 9114
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/healthz]
    paths: [/probe]
    tlsOption: --web.config.file
---
name: ipmi-exporter
images: [prometheuscommunity/ipmi-exporter]
cmd: []
cmdSince: 1.5.0
source: prometheus-community/ipmi_exporter@3693adaf7f main.go Dockerfile
metrics:
  - port: 9290
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    paths: [/ipmi]
    shared: true
    remedy: give it and the jobs that call /ipmi a password, with --web.config.file
    tlsOption: --web.config.file
---
name: json-exporter
images: [prometheuscommunity/json-exporter]
cmd: []
source: prometheus-community/json_exporter@4f61665669 cmd/main.go Dockerfile
metrics:
  - port: 7979
    bind: [{set: "--web.listen-address={host}:{port}", since: 0.2.0}]
    openPaths: [/]
    paths: [/probe]
    shared: true
    remedy: give it and the jobs that call /probe a password, with --web.config.file
    tlsOption: --web.config.file
---
name: pgbouncer-exporter
images: [prometheuscommunity/pgbouncer-exporter]
cmd: []
source: prometheus-community/pgbouncer_exporter@6918f4e78b pgbouncer_exporter.go Dockerfile
metrics:
  - port: 9127
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
---
name: postgres-exporter
images: [postgres-exporter]
cmd: []
source: prometheus-community/postgres_exporter@dbb1987e2f cmd/postgres_exporter/main.go Dockerfile
metrics:
  - port: 9187
    bind:
      - "--web.listen-address={host}:{port}"
      - {set: "PG_EXPORTER_WEB_LISTEN_ADDRESS={host}:{port}", before: 0.12.0}
    openPaths: [/]
    paths: [/probe]
    tlsOption: --web.config.file
---
name: smartctl-exporter
images: [prometheuscommunity/smartctl-exporter]
cmd: []
source: prometheus-community/smartctl_exporter@c0fe431c02 main.go Dockerfile
metrics:
  - port: 9633
    bind: [{set: "--web.listen-address={host}:{port}", since: 0.8.0}]
    openPaths: [/]
    tlsOption: --web.config.file
---
name: stackdriver-exporter
images: [stackdriver-exporter]
cmd: []
source: prometheus-community/stackdriver_exporter@8ed0ea51de stackdriver_exporter.go Dockerfile
metrics:
  - since: 0.14.0
    before: 0.14.1
    port: 9225
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
  - before: 0.14.0
    port: 9255
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
  - since: 0.14.1
    port: 9255
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
---
name: systemd-exporter
images: [systemd-exporter]
cmd: []
source: prometheus-community/systemd_exporter@75ef6d44f6 main.go Dockerfile
metrics:
  - port: 9558
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
---
name: yet-another-cloudwatch-exporter
images: [yet-another-cloudwatch-exporter]
cmd: [--config.file=/etc/yace/config.yml]
cmdSince: 0.62.0
source: prometheus-community/yet-another-cloudwatch-exporter@1a0ddb1efe cmd/yace/main.go Dockerfile
metrics:
  - port: 5000
    bind: ["--listen-address={host}:{port}"]
    openPaths: [/, /healthz]
---
name: prometheus-operator
images: [prometheus-operator]
cmd: []
source: prometheus-operator/prometheus-operator@6adcebc507 cmd/operator/main.go pkg/server/server.go Dockerfile
metrics:
  - port: 8080
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/healthz]
    tlsOption: --web.enable-tls
---
name: prometheus-config-reloader
images: [prometheus-config-reloader]
cmd: []
source: prometheus-operator/prometheus-operator@6adcebc507 cmd/prometheus-config-reloader/main.go
  cmd/prometheus-config-reloader/Dockerfile
metrics:
  - bind: ["--listen-address={host}:{port}"]
    openPaths: [/healthz]
    onWhen: [--listen-address]
    tlsOption: --web-config-file
---
name: prometheus-admission-webhook
images: [prometheus-operator/admission-webhook]
cmd: []
source: prometheus-operator/prometheus-operator@6adcebc507 cmd/admission-webhook/main.go pkg/server/server.go
  cmd/admission-webhook/Dockerfile
metrics:
  - port: 8443
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/healthz]
    shared: true
    tls: true
    tlsOption: --web.enable-tls
---
name: alertmanager
images: [alertmanager]
cmd: [--config.file=/etc/alertmanager/alertmanager.yml, --storage.path=/alertmanager]
source: prometheus/alertmanager@68fb2d5759 cmd/alertmanager/main.go app/listen.go httpserver/httpserver.go Dockerfile
metrics:
  - port: 9093
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    paths: [/api/v2/alerts]
    shared: true
    remedy: give it and its clients a password, with --web.config.file
    tlsOption: --web.config.file
---
name: blackbox-exporter
images: [blackbox-exporter]
cmd: [--config.file=/etc/blackbox_exporter/config.yml]
source: prometheus/blackbox_exporter@e39d7d4156 main.go Dockerfile
metrics:
  - port: 9115
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/-/healthy]
    paths: [/probe]
    shared: true
    remedy: give it and the jobs that call /probe a password, with --web.config.file
    tlsOption: --web.config.file
---
name: cloudwatch-exporter
images: [prom/cloudwatch-exporter, prometheus/cloudwatch-exporter]
source: prometheus/cloudwatch_exporter@8b110cf4b3 src/main/java/io/prometheus/cloudwatch/WebServer.java Dockerfile
metrics:
  - port: 9106
    noBind: it listens on every address, and only the port can be set
    openPaths: [/-/healthy, /-/ready]
---
name: consul-exporter
images: [consul-exporter]
cmd: []
source: prometheus/consul_exporter@9b351b6f73 cmd/consul_exporter/consul_exporter.go Dockerfile
metrics:
  - port: 9107
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/, /-/healthy, /-/ready]
    tlsOption: --web.config.file
---
name: graphite-exporter
images: [graphite-exporter]
cmd: []
source: prometheus/graphite_exporter@42fb7de2d9 cmd/graphite_exporter/main.go Dockerfile
metrics:
  - port: 9108
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
---
# The port is that of Bitnami's charts.
name: jmx-exporter
images: [jmx-exporter]
source: prometheus/jmx_exporter@4b843c6938 jmx_prometheus_standalone/src/main/java/io/prometheus/jmx/Standalone.java
metrics:
  - port: 5556
    noBind: the address is the argument after the jar, so write 127.0.0.1:PORT there
    optional: true
---
name: memcached-exporter
images: [memcached-exporter]
cmd: []
source: prometheus/memcached_exporter@17e002c6e3 cmd/memcached_exporter/main.go Dockerfile
metrics:
  - port: 9150
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    paths: [/scrape]
    tlsOption: --web.config.file
---
name: mysqld-exporter
images: [mysqld-exporter]
cmd: []
source: prometheus/mysqld_exporter@55c0976be8 mysqld_exporter.go Dockerfile
metrics:
  - port: 9104
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    paths: [/probe]
    tlsOption: --web.config.file
---
name: node-exporter
images: [node-exporter]
cmd: []
source: prometheus/node_exporter@a7dcc3a015 node_exporter.go Dockerfile
metrics:
  - port: 9100
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/]
    tlsOption: --web.config.file
---
name: prometheus
images: [prometheus]
cmd: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
source: prometheus/prometheus@d15adb9ad7 cmd/prometheus/main.go web/web.go Dockerfile
metrics:
  - port: 9090
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    paths: [/api/v1/query, /federate]
    shared: true
    remedy: give it and its clients a password, with --web.config.file
    tlsOption: --web.config.file
---
name: pushgateway
images: [pushgateway]
cmd: []
source: prometheus/pushgateway@412bd22b12 main.go Dockerfile
metrics:
  - port: 9091
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    paths: [/api/v1/metrics, /metrics/*/*, /metrics/*/*/*/*, /metrics/*/*/*/*/*/*]
    shared: true
    remedy: give it and its clients a password, with --web.config.file
    tlsOption: --web.config.file
---
name: snmp-exporter
images: [snmp-exporter]
cmd: [--config.file=/etc/snmp_exporter/snmp.yml]
source: prometheus/snmp_exporter@1d54f35992 main.go Dockerfile
metrics:
  - port: 9116
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/-/healthy]
    paths: [/snmp]
    shared: true
    remedy: give it and the jobs that call /snmp a password, with --web.config.file
    tlsOption: --web.config.file
---
name: statsd-exporter
images: [statsd-exporter]
cmd: []
source: prometheus/statsd_exporter@ac592b1e33 main.go Dockerfile
metrics:
  - port: 9102
    bind: ["--web.listen-address={host}:{port}"]
    openPaths: [/, /health, /-/healthy, /-/ready]
---
name: rabbitmq-cluster-operator
images: [rabbitmq/cluster-operator, rabbitmqoperator/cluster-operator]
cmd: []
source: rabbitmq/cluster-operator@06cda8e8 cmd/main.go
metrics:
  - since: 2.20.0
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
    authOption: --metrics-secure
  - before: 2.20.0
    port: 9782
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: rabbitmq-messaging-topology-operator
images: [messaging-topology-operator, rmq-messaging-topology-operator]
cmd: []
source: rabbitmq/messaging-topology-operator@e736e2df95 cmd/main.go Dockerfile
metrics:
  - since: 1.19.0
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
    auth: true
    authOption: --metrics-secure
  - before: 1.19.0
    port: 8080
    bind: [{set: "--metrics-bind-address={host}:{port}", since: 0.11.0}]
---
name: kuberay-operator
images: [kuberay/operator]
cmd: []
source: ray-project/kuberay@feeaf72fa ray-operator/main.go ray-operator/apis/config/v1alpha1/defaults.go
metrics:
  - port: 8080
    bind: ["--metrics-addr={host}:{port}"]
    noBindWhen: [--config]
---
name: kubernetes-event-exporter
images: [kubernetes-event-exporter]
cmd: []
source: resmoio/kubernetes-event-exporter@907ce911f7 main.go pkg/metrics/metrics.go Dockerfile
metrics:
  - since: 1.0.0
    port: 2112
    bind: ["-metrics-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    tlsOption: -metrics-tls-config
---
name: sloth
images: [slok/sloth]
program: kubernetes-controller
cmd: []
source: slok/sloth@0e395d8151 cmd/sloth/commands/k8scontroller.go
metrics:
  - port: 8081
    bind: ["--metrics-listen-addr={host}:{port}"]
---
name: spegel
images: [spegel]
program: registry
cmd: []
source: spegel-org/spegel@b8c715accc main.go
metrics:
  - port: 9090
    bind:
      - "--metrics-addr={host}:{port}"
      - {set: "METRICS_ADDR={host}:{port}", since: 0.0.19}
---
# Other projects have an image named redis-operator too, and lack this flag.
name: redis-operator
images: [spotahome/redis-operator]
cmd: []
source: spotahome/redis-operator@c6473433 cmd/utils/flags.go cmd/redisoperator/main.go
metrics:
  - port: 9710
    bind: ["--listen-address={host}:{port}"]
---
name: ingress-monitor-controller
images: [ingressmonitorcontroller]
cmd: []
source: stakater/IngressMonitorController@7abea5880c cmd/main.go Dockerfile
metrics:
  - since: 2.2.4
    bind: ["--metrics-bind-address={host}:{port}"]
    onWhen: [--metrics-bind-address]
    auth: true
    authOption: --metrics-secure
  - since: 2.1.24
    before: 2.2.4
    port: 8080
    bind: ["--metrics-bind-address={host}:{port}"]
---
name: reloader
images: [reloader]
cmd: []
source: stakater/Reloader@655a2b381 internal/pkg/cmd/reloader.go internal/pkg/constants/constants.go
  internal/pkg/leadership/leadership.go
metrics:
  - before: 2.0.0
    port: 9090
    noBind: its address is a constant in the program
    openPaths: [/live]
---
name: strimzi-cluster-operator
images: [strimzi/operator]
program: cluster_operator_run.sh
source: strimzi/strimzi-kafka-operator@8541da1e33 cluster-operator/src/main/java/io/strimzi/operator/cluster/Main.java
metrics:
  - port: 8080
    noBind: it listens on every address, on a fixed port
    openPaths: [/healthy, /ready]
---
name: strimzi-topic-operator
images: [strimzi/operator]
program: topic_operator_run.sh
source: strimzi/strimzi-kafka-operator@8541da1e33
  topic-operator/src/main/java/io/strimzi/operator/topic/TopicOperator.java
  operator-common/src/main/java/io/strimzi/operator/common/http/HealthCheckAndMetricsServer.java
metrics:
  - port: 8080
    noBind: it listens on every address, on a fixed port
    openPaths: [/healthy, /ready]
---
name: strimzi-user-operator
images: [strimzi/operator]
program: user_operator_run.sh
source: strimzi/strimzi-kafka-operator@8541da1e33
  operator-common/src/main/java/io/strimzi/operator/common/http/HealthCheckAndMetricsServer.java
metrics:
  - port: 8081
    noBind: it listens on every address, on a fixed port
    openPaths: [/healthy, /ready]
---
# The suffix of an image's name is the MD5 of the program's import path, which ko adds.
name: tekton-pipelines
images: [tektoncd/pipeline/controller-10a3e32792f33651396d02b6855a6e36, tektoncd/pipeline/webhook-d4749e605405422fd87700164e31b2d1, tektoncd/pipeline/events-a9042f7efb0cbade2a868a1ee5ddd52c, tektoncd/pipeline/resolvers-ff86b24f130c42b88983d3c13993056d, tektoncd/pipeline/cmd/controller, tektoncd/pipeline/cmd/webhook, tektoncd/pipeline/cmd/events, tektoncd/pipeline/cmd/resolvers]
source: tektoncd/pipeline@3ee1745ae5 vendor/knative.dev/pkg/observability/metrics/prometheus/server.go
  cmd/controller/main.go cmd/webhook/main.go cmd/events/main.go cmd/resolvers/main.go config/config-observability.yaml
metrics:
  - port: 9090
    portFrom: [METRICS_PROMETHEUS_PORT]
    bind: ["METRICS_PROMETHEUS_HOST={host}"]
    tlsOption: METRICS_PROMETHEUS_TLS_CERT
---
name: thanos-query
images: [thanos]
program: query
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/query.go pkg/extkingpin/flags.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    paths: [/api/v1/query]
    shared: true
    tlsOption: --http.config
---
name: thanos-query-frontend
images: [thanos]
program: query-frontend
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/query_frontend.go cmd/thanos/config.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    paths: [/api/v1/query]
    shared: true
    tlsOption: --http.config
---
name: thanos-rule
images: [thanos]
program: rule
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/rule.go cmd/thanos/config.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    paths: [/api/v1/alerts]
    shared: true
    tlsOption: --http.config
---
name: thanos-compact
images: [thanos]
program: compact
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/compact.go cmd/thanos/config.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    shared: true
    tlsOption: --http.config
---
name: thanos-store
images: [thanos]
program: store
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/store.go cmd/thanos/config.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    shared: true
    tlsOption: --http.config
---
name: thanos-sidecar
images: [thanos]
program: sidecar
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/sidecar.go cmd/thanos/config.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    tlsOption: --http.config
---
name: thanos-receive
images: [thanos]
program: receive
cmd: []
source: thanos-io/thanos@e103a81bd5 cmd/thanos/receive.go pkg/extkingpin/flags.go pkg/server/http/http.go
metrics:
  - port: 10902
    bind: ["--http-address={host}:{port}"]
    openPaths: [/-/healthy, /-/ready]
    tlsOption: --http.config
---
name: traefik
images: [traefik]
source: traefik/traefik@fd5a576df pkg/config/static/static_config.go pkg/config/static/entrypoints.go
  pkg/provider/traefik/internal.go pkg/server/server_entrypoint_tcp.go
metrics:
  - bind: ["--entryPoints.metrics.address={host}:{port}/tcp"]
    noBindWhen: [--configfile]
    onWhen: [--metrics.prometheus.entrypoint=metrics]
  - port: 8080
    noBind: the metrics are on the entry point that also serves ping and the dashboard
    onWhen: [--metrics.prometheus]
    offWhen: [--metrics.prometheus.entrypoint=metrics]
    shared: true
    remedy: give the metrics an entry point of their own, with --metrics.prometheus.entryPoint=metrics
---
name: victoriametrics-operator
images: [victoriametrics/operator]
cmd: []
source: VictoriaMetrics/operator@d0d258c86b internal/manager/manager.go Dockerfile
metrics:
  - port: 8080
    bind:
      - {set: "--metrics-bind-address={host}:{port}", since: 0.46.0}
      - {set: "--metrics-addr={host}:{port}", before: 0.46.0}
    tlsOption: --tls.enable
  - before: 0.45.0
    port: 8435
    bind: ["--http.listenAddr={host}:{port}"]
---
name: victoria-metrics
images: [victoriametrics/victoria-metrics]
cmd: []
source: VictoriaMetrics/VictoriaMetrics@b7ef6cc3ed app/victoria-metrics/main.go lib/httpserver/httpserver.go
  app/victoria-metrics/deployment/Dockerfile
metrics:
  - port: 8428
    bind: ["-httpListenAddr={host}:{port}"]
    openPaths: [/health, /-/healthy, /-/ready]
    paths: [/api/v1/query, /federate]
    shared: true
    remedy: guard just its metrics with -metricsAuthKey
    tlsOption: -tls
---
name: vmagent
images: [victoriametrics/vmagent]
cmd: []
source: VictoriaMetrics/VictoriaMetrics@b7ef6cc3ed app/vmagent/main.go lib/httpserver/httpserver.go
  app/vmagent/deployment/Dockerfile
metrics:
  - port: 8429
    bind: ["-httpListenAddr={host}:{port}"]
    openPaths: [/health, /-/healthy, /-/ready]
    paths: [/api/v1/targets]
    shared: true
    remedy: guard just its metrics with -metricsAuthKey
    tlsOption: -tls
---
name: vmalert
images: [victoriametrics/vmalert]
cmd: []
source: VictoriaMetrics/VictoriaMetrics@b7ef6cc3ed app/vmalert/main.go lib/httpserver/httpserver.go
  app/vmalert/deployment/Dockerfile
metrics:
  - port: 8880
    bind: ["-httpListenAddr={host}:{port}"]
    openPaths: [/health, /-/healthy, /-/ready]
    paths: [/api/v1/alerts]
    shared: true
    remedy: guard just its metrics with -metricsAuthKey
    tlsOption: -tls
---
name: vmauth
images: [victoriametrics/vmauth]
cmd: []
source: VictoriaMetrics/VictoriaMetrics@b7ef6cc3ed app/vmauth/main.go lib/httpserver/httpserver.go
  app/vmauth/deployment/Dockerfile
metrics:
  - port: 8427
    bind: ["-httpListenAddr={host}:{port}"]
    openPaths: [/health, /-/healthy, /-/ready]
    shared: true
    remedy: guard just its metrics with -metricsAuthKey
    tlsOption: -tls
---
# Its arguments are `node-agent server`, so this row must come before the server's.
name: velero-node-agent
images: [velero]
program: node-agent
cmd: []
source: vmware-tanzu/velero@d30d389b5 pkg/cmd/cli/nodeagent/server.go
metrics:
  - port: 8085
    bind: [{set: "--metrics-address={host}:{port}", since: 1.12.2}]
  - port: 8080
    noBind: its controller-runtime metrics listen on every address, and no option changes that
---
# The flag is older; `since` keeps out the old node agent, `restic server`.
name: velero-server
images: [velero]
program: server
cmd: []
source: vmware-tanzu/velero@d30d389b5 pkg/cmd/server/config/config.go pkg/cmd/server/server.go
metrics:
  - port: 8085
    bind: [{set: "--metrics-address={host}:{port}", since: 1.10.0}]
  - port: 8080
    noBind: its controller-runtime metrics listen on every address, and no option changes that
---
name: volcano-scheduler
images: [vc-scheduler]
cmd: []
source: volcano-sh/volcano@ed72c7c815 cmd/scheduler/app/options/options.go cmd/scheduler/app/server.go
  installer/dockerfile/scheduler/Dockerfile
metrics:
  - since: 1.5.0
    port: 8080
    bind: ["--listen-address={host}:{port}"]
    onWhen: [--enable-metrics=true]
---
name: volcano-controller-manager
images: [vc-controller-manager]
cmd: []
source: volcano-sh/volcano@ed72c7c815 cmd/controller-manager/app/options/options.go cmd/controller-manager/app/server.go
  installer/dockerfile/controller-manager/Dockerfile
metrics:
  - port: 8081
    bind: ["--listen-address={host}:{port}"]
    onWhen: [--enable-metrics=true]
