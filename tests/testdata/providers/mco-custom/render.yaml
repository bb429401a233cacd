provider: mco
namespace: mco
mirrors: {quay.io/openshift: mirror.example.com/okd}
values:
  logLevel: 4
  pools: [arbiter, infra]
  tlsProfile: {ciphers: [ECDHE-RSA-AES128-GCM-SHA256], minTLSVersion: VersionTLS12}
  proxy: {httpsProxy: "http://proxy.example.com:3128", noProxy: [.svc, 10.0.0.0/8]}
  apiServerUrl: https://api-int.test.example.com:6443
