"""Reading what can be read of a folder from a source tree, where Go templates and other files stand among manifests."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from textwrap import dedent
from zlib import crc32

from render.errors import RenderError
from render.fields import maps
from render.kube import ignition, stream
from render.kube.document import Document
from render.kube.ignition import POOL_LABEL
from render.kube.workloads import templates
from render.system import files
from render.yamlio.source import Source

Note = Callable[[str], None]

_ACTION = r"\{\{(?:(?!\}\}|\{\{).)*\}\}"
_CONTROL = r"\{\{-?\s*(?:if|else|end|range|with|define|/\*|\$\w+\s*:?=)(?:(?!\}\}|\{\{).)*\}\}"
_LINE_TO_FILL = r"(?m)^\$\{\w+\}$"
_MOST_NAMED = 8
_STATIC_POD_FILE = re.compile(r"""(?m)^path:.*?(/etc/kubernetes/manifests/[^\s"']+)""")
_POOLS = ("master", "worker", "arbiter")
_YAML = {".yaml", ".yml", ".tmpl", ".tpl", ".gotmpl"}
_LISTENER = rb"""(?m)^[^#\n]*\b(?:hostNetwork["']?: *(?:true|\{\{)|(?:host|node)Port["']?: *[1-9{$])"""


def read(path: Path, note: Note) -> list[Document]:
    """A manifest that is broken, and is no template, is still an error."""
    text = files.read_text(path)
    if not text.strip():
        return []
    if static_pod := _STATIC_POD_FILE.search(text):
        return _machine_configs(path, static_pod[1], text)
    try:
        documents = stream.parse_source(text, str(path), in_folder=True)
        if "{{" not in text or not any(map(_has_an_action, documents)):
            return documents
        is_manifest, why = True, "it is a template"
    except RenderError as error:
        is_manifest = bool(re.search(r"""(?m)^\W*(kind|apiVersion)["']?\s*:|^Error""", text))
        if is_manifest and "{{" not in text and not re.search(_LINE_TO_FILL, text):
            raise
        why = error.cause
    if is_manifest:
        with suppress(RenderError):
            documents = stream.parse(_with_unknowns(text), str(path), skip_others=True)
            note(f"{path} is a template; it is read with its values unknown, and every branch taken")
            return documents
    note(f"{path} is skipped, since it cannot be read: {why}")
    return []


def _machine_configs(path: Path, place_on_the_node: str, text: str) -> list[Document]:
    """What the Machine Config Operator makes of one of its file templates. A folder may name the pool."""
    inline = re.search(r"(?m)^ +inline: *[|>].*\n((?:(?: .*|\{\{.*)?\n)*)", _with_unknowns(text) + "\n")
    if not inline:
        return []
    pools = [each for each in _POOLS if f"/templates/{each}/" in str(path.absolute())] or _POOLS[:2]
    file = {"path": place_on_the_node, "contents": {"source": ignition.encode(dedent(inline[1]))}}
    configs = (
        {
            "apiVersion": "machineconfiguration.openshift.io/v1",
            "kind": "MachineConfig",
            "metadata": {"name": f"{pool}-{crc32(bytes(path)):08x}", "labels": {POOL_LABEL: pool}},
            "spec": {"config": {"storage": {"files": [file]}}},
        }
        for pool in pools
    )
    documents = (Document(config, Source(text, str(path), 1)) for config in configs)
    return [each for each in documents if any(templates(each))]


def unread_listeners(folder: Path, used: set[str]) -> list[Path]:
    """The YAML files, and templates of them, that gave no object and yet speak of a port on a node."""
    others = (path for path in files.walk(folder, ("",)) if str(path) not in used and _YAML & {*path.suffixes})
    return [path for path in others if re.search(_LISTENER, files.peek(path) or b"")]


def _has_an_action(document: Document) -> bool:
    """In quotes, and in a place where no finished manifest has one."""
    images = [each.get("image") for template, _ in templates(document) for each in maps(template, "spec", "containers")]
    return any("{{" in str(each) for each in (document.name, document.namespace, *document.labels.values(), *images))


def _with_unknowns(text: str) -> str:
    """Each action becomes a `${VAR}`, which checks take for a value that is not known. Lines keep their numbers."""
    text = re.sub(_LINE_TO_FILL, "", re.sub(_CONTROL, "", text))
    text = re.sub(rf"(?m)^[ \t]*{_ACTION}[ \t]*$", "", text)
    return re.sub(_ACTION, "${TEMPLATE}", text)


def note_others(folder: Path, used: set[str], note: Note) -> None:
    others = [str(path.relative_to(folder)) for path in files.walk(folder, ("",)) if str(path) not in used]
    if others:
        more = f" and {len(others) - _MOST_NAMED} more" if others[_MOST_NAMED:] else ""
        note(f"in {folder}, these gave no objects: {', '.join(others[:_MOST_NAMED])}{more}")
