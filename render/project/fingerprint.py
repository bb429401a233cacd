"""A digest of all that a target is made from. Two targets with one fingerprint build the same objects.

Nothing is predicted: files are read and templates are rendered. Only parsing, helm and the steps are spared.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from render import fields
from render.errors import RenderError
from render.project.context import Context
from render.project.file import Target
from render.project.run import Run
from render.project.sources import Input, Sources, patch_input
from render.templating.pieces import Output

# These count only through what the other settings and the sources then give.
_NOT_INPUTS = {"values", "valuesFiles", "extends", "targets", "bases", "include", "golden", "vendor"}


def fingerprint(target: Target, run: Run) -> bytes | None:
    """None if only a build can tell: for a provider, whose code may read anything, and for a target with a fault."""
    if target.settings.setting("provider").value:
        return None
    digest = sha256()
    try:
        for part in _parts(target, run):
            digest.update(fields.fingerprint(part))
    except RenderError:
        return None
    return digest.digest()


def _parts(target: Target, run: Run) -> Iterator[Any]:
    config, context = target.settings, Context(target, None, run)
    for key in sorted(config.written_keys() - _NOT_INPUTS):
        yield key, [each.raw() for each in config.having(key)]
    if context.bundle_path:
        yield run.digests.of(context.bundle_path), context.values.data.get("kubeVersion")
    yield [run.digests.of(path) for path in config.paths("existing")]
    if target.project:
        yield run.digests.of(target.project.lock_path)

    sources = Sources(context)
    for entry in target.sources:
        yield [_content(each, run) for each in sources.inputs(entry)]
    for item in config.entries("patches"):
        yield _content(patch_input(item, context), run)


def _content(given: Input, run: Run) -> Any:
    if isinstance(given.content, str):
        return given.content, given.in_folder
    if isinstance(given.content, Output):
        return given.content.text, given.content.values
    return run.charts.key(given.content)
