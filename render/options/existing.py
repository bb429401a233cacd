"""The objects that the setting `existing` says are in the cluster already."""

from render.kube.document import Document
from render.manifests import inputs
from render.options.sections import Composed


def read_existing(settings: Composed) -> list[Document]:
    with settings.setting("existing").blaming():
        return [each for path in settings.paths("existing") for each in inputs.read_dump(path)]
