"""Whether a kind has a namespace, for common custom kinds whose CRDs come with the cluster and not with a release."""

# By group, the kinds that are cluster-scoped; `*` for all. The group's other kinds have a namespace.
_CLUSTER_SCOPED = {
    "aquasecurity.github.io": "ClusterComplianceReport ClusterConfigAuditReport ClusterInfraAssessmentReport"
    " ClusterRbacAssessmentReport ClusterSbomReport ClusterVulnerabilityReport",
    "argoproj.io": "ClusterAnalysisTemplate ClusterWorkflowTemplate",
    "cert-manager.io": "ClusterIssuer",
    "cilium.io": "CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPNodeConfig CiliumBGPNodeConfigOverride"
    " CiliumBGPPeerConfig CiliumBGPPeeringPolicy CiliumCIDRGroup CiliumClusterwideEnvoyConfig"
    " CiliumClusterwideNetworkPolicy CiliumEgressGatewayPolicy CiliumEndpointSlice CiliumIdentity"
    " CiliumL2AnnouncementPolicy CiliumLoadBalancerIPPool CiliumNode CiliumPodIPPool",
    "config.openshift.io": "*",
    "configuration.konghq.com": "KongClusterPlugin KongLicense KongVault",
    "console.openshift.io": "*",
    "constraints.gatekeeper.sh": "*",
    "elbv2.k8s.aws": "IngressClassParams",
    "eventing.keda.sh": "ClusterCloudEventSource",
    "external-secrets.io": "ClusterExternalSecret ClusterPushSecret ClusterSecretStore",
    "gateway.networking.k8s.io": "GatewayClass",
    "generators.external-secrets.io": "ClusterGenerator",
    "groupsnapshot.storage.k8s.io": "VolumeGroupSnapshotClass VolumeGroupSnapshotContent",
    "image.openshift.io": "Image",
    "karpenter.k8s.aws": "EC2NodeClass",
    "karpenter.sh": "NodeClaim NodeOverlay NodePool",
    "keda.sh": "ClusterTriggerAuthentication",
    "kueue.x-k8s.io": "AdmissionCheck ClusterQueue Cohort MultiKueueCluster MultiKueueConfig ProvisioningRequestConfig"
    " ResourceFlavor Topology WorkloadPriorityClass",
    "kyverno.io": "ClusterAdmissionReport ClusterBackgroundScanReport ClusterCleanupPolicy ClusterPolicy"
    " GlobalContextEntry",
    "machineconfiguration.openshift.io": "*",
    "monitoring.googleapis.com": "ClusterNodeMonitoring ClusterPodMonitoring ClusterRules GlobalRules",
    "mutations.gatekeeper.sh": "Assign AssignImage AssignMetadata ModifySet",
    "nfd.k8s-sigs.io": "NodeFeatureRule",
    "nvidia.com": "ClusterPolicy GPUCluster NVIDIADriver",
    "operators.coreos.com": "OLMConfig Operator",
    "pkg.crossplane.io": "*",
    "policy.networking.k8s.io": "*",
    "postgresql.cnpg.io": "ClusterImageCatalog",
    "reports.kyverno.io": "ClusterEphemeralReport",
    "runtime.cluster.x-k8s.io": "ExtensionConfig",
    "security.openshift.io": "RangeAllocation SecurityContextConstraints",
    "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
    "templates.gatekeeper.sh": "ConstraintTemplate",
    "trust.cert-manager.io": "Bundle",
    "wgpolicyk8s.io": "ClusterPolicyReport",
}
_ALL_NAMESPACED = (
    "acme.cert-manager.io actions.github.com addons.cluster.x-k8s.io anywhere.eks.amazonaws.com"
    " apps.openshift.io autoscaling.k8s.io bitnami.com bootstrap.cluster.x-k8s.io cluster.x-k8s.io"
    " controlplane.cluster.x-k8s.io etcdcluster.cluster.x-k8s.io externaldns.k8s.io flagger.app"
    " gateway.k8s.aws grafana.integreatly.org helm.toolkit.fluxcd.io image.toolkit.fluxcd.io"
    " ipam.cluster.x-k8s.io k8s.mariadb.com kafka.strimzi.io kustomize.toolkit.fluxcd.io longhorn.io"
    " metallb.io monitoring.coreos.com networking.istio.io notification.toolkit.fluxcd.io opentelemetry.io"
    " operator.victoriametrics.com projectcontour.io rabbitmq.com ray.io route.openshift.io"
    " secrets-store.csi.x-k8s.io secrets.hashicorp.com security.istio.io source.toolkit.fluxcd.io"
    " sparkoperator.k8s.io telemetry.istio.io traefik.io velero.io"
).split()


def is_namespaced(group: str, kind: str) -> bool | None:
    """None for a group that is not known."""
    if group in _ALL_NAMESPACED:
        return True
    if group not in _CLUSTER_SCOPED:
        return None
    return _CLUSTER_SCOPED[group] != "*" and kind not in _CLUSTER_SCOPED[group].split()
