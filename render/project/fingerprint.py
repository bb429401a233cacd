"""All that a target is made from, and its digest. Two targets with one fingerprint build the same objects.

Nothing is predicted: files are read and templates are rendered. Only parsing, helm and the steps are spared.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import TYPE_CHECKING, Any, cast

from render import fields
from render.errors import RenderError
from render.project.context import Context
from render.project.file import Target
from render.project.run import Run
from render.project.sources import Input, Sources, patch_input

if TYPE_CHECKING:
    from render.project.chart_calls import Call
    from render.templating.pieces import Output

# These count only through what the other settings and the sources then give.
_NOT_INPUTS = {"values", "valuesFiles", "extends", "targets", "bases", "include", "golden", "vendor"}


def survey(target: Target, run: Run) -> Context | None:
    """Read what a target names, and build nothing. None for a target with a fault, which its build will report."""
    try:
        context = Context(target, None, run)
        sources = Sources(context)
        for entry in target.sources:
            sources.inputs(entry)
        for item in target.settings.entries("patches"):
            patch_input(item, context)
        _ = context.bundle, target.settings.paths("existing")
    except RenderError:
        return None
    return context


def has_one(target: Target) -> bool:
    """A provider's code may read anything, so only a build can tell."""
    return not target.settings.setting("provider").value


def fingerprint(target: Target, run: Run) -> bytes | None:
    context = survey(target, run) if has_one(target) else None
    return digest(parts(context)) if context else None


def digest(of: Any) -> bytes:
    return sha256(fields.fingerprint(of)).digest()


def parts(context: Context) -> list[Any]:
    """Of a target that has been surveyed or built."""
    return list(_parts(context))


def _parts(context: Context) -> Iterator[Any]:
    target, digests = context.target, context.run.digests
    config = target.settings
    for key in sorted(config.written_keys() - _NOT_INPUTS):
        yield [key, [each.raw() for each in config.having(key)]]
    if context.bundle_path:
        yield [digests.of(context.bundle_path).hex(), context.values.data.get("kubeVersion")]
    yield [digests.of(path).hex() for path in config.paths("existing")]
    if target.project:
        yield digests.of(target.project.lock_path).hex()
    for inputs in context.inputs:
        yield [_content(each, context.run) for each in inputs]


def _content(given: Input, run: Run) -> Any:
    if isinstance(given.content, str):
        return [given.content, given.in_folder]
    if given.name:
        output = cast("Output", given.content)
        return [output.text, output.values]
    call = cast("Call", given.content)
    values: Any = call.values.data
    if any(layer.decrypted for layer in call.values.layers):  # The ciphertext tells as much, and helps no guess.
        values = [layer.source.text if layer.decrypted and layer.source else layer.data for layer in call.values.layers]
    return [run.charts.text_of(call.chart).digest.hex(), call.release, call.flags, values]
