"""The keys of render.yaml, and of the settings that `inject`, `check` and `audit` take from a file."""

from typing import Any, Literal

from render.errors import RenderError
from render.kube import names
from render.protect.settings import Protect
from render.settings import Settings
from render.transform.patches import PatchSettings
from render.wiring.apps import App
from render.wiring.waivers import WaiverSettings

SOURCE_KINDS = ("path", "url", "kustomize", "helm")


class SourceSettings(Settings):
    """One of `path`, `url`, `helm` and `kustomize`, with its settings; or a change to an earlier source."""

    name: str = ""
    """A later entry of the same name changes this one. With `layout: sources`, it names the folder."""
    enabled: bool = True

    path: str = ""
    url: str = ""
    sha256: str = ""
    kustomize: str = ""
    helm: str = ""
    release: str = ""
    repo: str = ""
    version: str = ""
    plain_http: bool = False
    """Its OCI registry has no TLS."""
    values: dict[str, Any] | None = None
    """The chart's values. Without this key, it gets the target's."""
    values_key: str = ""
    """The key of the target's values that the chart gets."""
    values_files: list[str] = []
    api_versions: list[str] = []
    kube_version: str = ""
    namespace: str = ""
    """Where this source's objects go, in place of the target's namespace."""
    create_namespace: bool = False

    def __post_init__(self) -> None:
        if not self.name:
            self.require_whole()
        elif not names.is_valid(self.name, names.LABEL) or self.name == "extra":
            raise RenderError(f"{self.name!r} cannot name a source", f"use {names.LABEL.wording}, other than `extra`")

    def require_whole(self) -> None:
        if sum(bool(getattr(self, key)) for key in SOURCE_KINDS) != 1:
            raise RenderError("a source needs one of `path`, `url`, `helm` and `kustomize`", "give exactly one")
        if bool(self.url) != bool(self.sha256):
            raise RenderError("`url` and `sha256` go together", "give both, so that the build cannot change unseen")
        if self.namespace and not names.is_valid(self.namespace, names.LABEL):
            raise RenderError("`namespace` is not a valid name", f"use {names.LABEL.wording}")
        for_helm = (
            self.release,
            self.repo,
            self.version,
            self.plain_http,
            self.values,
            self.values_key,
            self.values_files,
            self.api_versions,
            self.kube_version,
        )
        if any(for_helm) and not self.helm:
            raise RenderError("this source has settings for a chart, but no `helm`", "name the chart under `helm`")


class StepSettings(Settings):
    """What a target and `inject` have in common."""

    bundle: str | None = None
    namespace: str = ""
    images: dict[str, str] = {}
    image_fields: list[str] = []
    """Further places where images stand, each as `KIND:PATH`."""
    protect: list[str | Protect] = []
    network_policy: bool = False
    """The default for every `protect` entry."""
    keep_going: bool = False
    """Protect the ports that can be, and report the others, where one refusal would fail the whole run."""
    existing: str | list[str] = []
    """Files of objects that are already in the cluster. They are read, and never changed or written out."""
    apps: list[App] = []
    mirrors: dict[str, str] = {}
    waive: list[str | WaiverSettings] = []
    deny: list[str] = []
    kube_version: str = ""
    """The cluster's version of Kubernetes, for the checks and for charts."""
    profile: str = ""
    """For an OpenShift release: the cluster profile whose objects are checked together."""
    feature_set: str = ""
    feature_gates: list[str] = []


class TargetSettings(StepSettings):
    """What one target is made from. At the top of the file, each key is the default for every target."""

    extends: str | list[str] = []
    """Bases, whose settings this one adds to. A later one wins."""
    provider: str | None = None
    sources: list[str | SourceSettings] = []
    values: dict[str, Any] = {}
    values_files: list[str] = []
    """Files of values, which the `values` beside them override."""
    create_namespace: bool = False
    """Add a Namespace for the target's namespace and each source's, where the sources have none."""
    patches: list[str | PatchSettings] = []
    cluster_scoped: list[str] = []
    """Custom kinds that `namespace` must leave alone, where their CRDs are not among the sources."""
    mask: list[str] = []
    layout: Literal["flat", "sources"] = "flat"
    """With `sources`, `build -o` gives each source a folder of its own."""
    encrypt: Literal["none", "sops"] = "none"
    """With `sops`, `build -o` encrypts Secrets by the repository's .sops.yaml."""


class ProjectSettings(TargetSettings):
    """A manifest-render project."""

    targets: dict[str, TargetSettings | None] = {}
    vendor: str = ""
    """A folder in which `render lock` keeps the remote charts and downloads."""
    bases: dict[str, TargetSettings | None] = {}
    """Named sections of settings, for `extends`. They are not built."""
    include: list[str] = []
    """Other project files, whose bases and targets join these."""
    golden: str = "golden"
