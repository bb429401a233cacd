"""Whether a row of the table may be trusted to add to a container: it must be the publisher's own image and program.

Another project may use the same name, and a repackager has its own entry point. Either can exit on a flag.
"""

import re

from render.fields import Map, strings
from render.image.reference import Image
from render.kube import options
from render.wiring.apps import App

# A row's publisher is the owner of its `source`. These owners also publish under other names.
_ALSO_PUBLISHES_AS = {
    "actions": "summerwind",
    "aquasecurity": "aquasec",
    "bitnami-labs": "bitnami",
    "cert-manager": "jetstack k1n1h4h4",
    "elastic": "eck",
    "fluent": "kubesphere",
    "kube-vip": "plndr",
    "kubereboot": "weaveworks",
    "kubernetes": "autoscaling coreos",
    "kubernetes-csi": "sig-storage k8scsi csi-components",
    "kubernetes-sigs": "amazon cluster-api ebs-csi-driver eks provider-aws",
    "Lusitaniae": "lusotycoon",
    "nginx": "nginxinc",
    "oliver006": "bitnami bitnamilegacy",  # Their image was read too.
    "open-telemetry": "otel",
    "prometheus": "prom",
    "rabbitmq": "rabbitmqoperator",
    "traefik": "library",
}
# What scaffolds call the one program of an image.
_USUAL_PROGRAMS = frozenset({"manager", "controller", "operator", "webhook", "server", "main"})


def doubt(app: App, image: Image, container: Map) -> str:
    """Why a shipped row may not hold for a container. Empty if it does."""
    if not _is_published_by_its_owner(app, image):
        return f"{image.path} is not the publisher's own image of {app.name}"
    if not _runs_its_own_program(app, container):
        return f"its command, {strings(container, 'command')[0]}, may not be {app.name} itself"
    return ""


def _is_published_by_its_owner(app: App, image: Image) -> bool:
    *folders, name = image.path.split("/")
    if name not in app.images:  # Then a key with the publisher's folder in it has matched.
        return True
    owner = app.source.partition("/")[0]
    publishers = {_plain(each) for each in (owner, name, *_ALSO_PUBLISHES_AS.get(owner, "").split())}
    with_folder = (key for key in app.images if "/" in key)
    return not publishers.isdisjoint(map(_plain, folders or ["library"])) or image.path.endswith(tuple(with_folder))


def _plain(name: str) -> str:
    return name.lower().replace("-", "")


def _runs_its_own_program(app: App, container: Map) -> bool:
    if app.program or not strings(container, "command"):  # A row with a `program` matches only where that is run.
        return True
    line = options.words(container)
    script = options.script_index(line)
    command = line[options.program_index(line) if script is None else script].text
    if script is None and command.endswith(".sh"):
        return False
    own_words = {word for name in (app.name, *app.images) for word in re.split(r"[-_/]", name)}
    words = set(re.split(r"\W|_", command if script is not None else command.rpartition("/")[2]))
    return not words.isdisjoint(own_words | _USUAL_PROGRAMS) or any(
        len(each) > 3 and each in command for each in own_words
    )
