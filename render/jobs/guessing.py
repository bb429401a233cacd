"""Whether a digest of a target's inputs would let someone test guesses at a secret that its files do not show.

A guess can only be tested by someone who has all the other inputs, and so the project's own files are no secret here.
"""

from collections.abc import Iterator
from typing import Any

from render.fields import everything
from render.manifests.encrypting import has_plain_values
from render.manifests.result import Result
from render.project import fingerprint
from render.project.context import Context
from render.secrets import origins
from render.yamlio.scalars import as_text


def would_be_helped(context: Context, result: Result, files: dict[str, bytes]) -> bool:
    if _a_template_reads_what_was_decrypted(context) or any(map(has_plain_values, context.existing)):
        return True
    secrets = [each for each in result.documents if has_plain_values(each)]
    if context.target.is_encrypted:
        from_files = {each.name for inputs in context.inputs for each in inputs}
        if any(each.source.file in from_files for each in secrets):
            return True
    # A chart may hash what the caller gives, however short it is and whatever its name.
    from_the_caller = set(_given_by_the_caller(context)) if secrets else set()
    in_doubt = from_the_caller | _known_secrets_among_the_inputs(context, result)
    written = b"\n".join(files.values()).decode() if in_doubt else ""
    return not all(_is_shown(each, written) for each in in_doubt)


def _a_template_reads_what_was_decrypted(context: Context) -> bool:
    """Only for a chart does the ciphertext stand in for the value."""
    layers = [*context.target.layers, *(layer for _, call in context.charts for layer in call.own)]
    reads = context.read_by_templates.union(*(layer.reads for layer in layers))
    paths = (path for layer in context.target.layers for path, _ in layer.decrypted)
    return any(path[: len(read)] == read[: len(path)] for path in paths for read in reads)


def _given_by_the_caller(context: Context) -> Iterator[str]:
    options = context.target.settings.overrides
    for layer in context.target.layers:
        if not layer.decrypted and (layer.is_assignment or any(layer.section is each for each in options)):
            yield from _texts(layer.data)


def _known_secrets_among_the_inputs(context: Context, result: Result) -> set[str]:
    """For a file of values that is kept out of git."""
    secrets = origins.reaching_a_secret(result.documents, result.values) | origins.named_passwords(result.values)
    if not secrets:
        return set()
    digested = set(origins.finder_of(secrets).found_in("\n".join(_texts(fingerprint.parts(context)))))
    return {each for each in secrets if digested & origins.spellings(each)}


def _is_shown(text: str, written: str) -> bool:
    """Each line counts by itself, since a chart may indent them. Too few characters of base64 are anywhere."""
    lines = [line.strip() for line in text.splitlines()]
    spellings = (each for each in origins.spellings(text) if len(each) >= len(text))
    return all(line in written for line in lines) or any(each in written for each in spellings)


def _texts(data: Any) -> Iterator[str]:
    for holder, key in everything(data):
        if not isinstance(value := holder[key], dict | list | bool | None):
            yield as_text(value) if isinstance(value, str | int | float) else str(value)
