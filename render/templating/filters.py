"""The filters that templates have besides Jinja's own. A new one is a function and a row in FILTERS."""

import base64
import hashlib
import json
import re
import shlex
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, Undefined, filters, pass_environment
from msgspec.structs import replace

from render.errors import RenderError
from render.kube.ignition import encode
from render.limits import CHARACTERS_PER_NODE, MAX_BYTES, weigh
from render.templating.pieces import (
    Fragment,
    Indented,
    Literal,
    Output,
    Piece,
    Value,
    YamlText,
    check_size,
    flatten,
    null_in_text,
)
from render.yamlio.scalars import as_text, plain
from render.yamlio.split import load_all
from render.yamlio.writer import dump


def data(value: Any) -> Any:
    """A copy of a value as plain data. An undefined one, at any depth, fails here with its own name."""
    size_of(value)
    return _copy(value)


def size_of(value: Any) -> int:
    most = MAX_BYTES // CHARACTERS_PER_NODE
    size = len(value) if isinstance(value, str) else weigh(value, most)[0] * CHARACTERS_PER_NODE
    check_size(size)
    return size


def _copy(value: Any) -> Any:
    if type(value) is int:
        return plain(value)  # Which refuses a huge one.
    if isinstance(value, str | int | float) or value is None:
        return value
    if type(value) is Undefined:  # What `a if b` gives without an `else`.
        return ""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, dict):
        return {_copy(key): _copy(item) for key, item in value.items()}
    if hasattr(value, "__iter__") and not isinstance(value, bytes | set):
        return [_copy(item) for item in value]
    return plain(value)


def text(value: Any) -> str:
    if value is None:
        raise null_in_text()
    return str(value) if isinstance(value, Fragment) else as_text(data(value))


def b64encode(value: Any) -> str:
    return base64.b64encode(text(value).encode()).decode()


def b64decode(value: Any) -> str:
    try:
        return base64.b64decode("".join(text(value).split()), validate=True).decode()
    except ValueError:
        raise RenderError("`b64decode` was given something other than text in base64", "encode it") from None


def sha256(value: Any) -> str:

    return hashlib.sha256(text(value).encode()).hexdigest()


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(data(value)), indent=indent, ensure_ascii=False)


def to_sorted_json(value: Any, indent: int | None = None) -> str:
    """Jinja's `tojson`, less its escapes for HTML."""
    return json.dumps(plain(data(value)), indent=indent, sort_keys=True)


def to_yaml(value: Any) -> str:
    return YamlText(dump(plain(data(value))))


def from_yaml(value: Any) -> Any:
    """Parse text. The values inside a macro's or block's output stay values."""
    output = Output(flatten([value])) if isinstance(value, Fragment) else None
    documents = load_all(output.text if output else text(value), "<from_yaml>", slots=output)
    return next((document for document, _ in documents), None)


def required(value: Any, message: str = "") -> Any:
    if isinstance(value, Undefined) or value is None or value == "":
        name = f"`{value._undefined_name}`" if isinstance(value, Undefined) else "a value"
        raise RenderError(message or f"{name} is required", "set it in `values` or with --set")
    return value


def shell_quote(value: Any) -> str:

    return shlex.quote(text(value))


def data_url(value: Any) -> str:

    return encode(text(value))


def indent(value: Any, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    """Jinja's `indent`, but it moves the author's text and leaves the values inside it alone."""
    width = len(width) if isinstance(width, str) else width
    check_size(width * (text(value).count("\n") + 1))
    pieces: list[Piece] = [Literal(" " * width)] if first else []
    if isinstance(value, Fragment):
        pieces += (_indented(piece, width) for piece in flatten([value]))
    else:
        pieces.append(Value(Indented(_as_lines(value), width)))
    if pieces and isinstance(last := pieces[-1], Literal):
        pieces[-1] = replace(last, text=re.sub(r"\n +$", "\n", last.text))
    return Fragment.of(pieces, filters.do_indent(text(value), width, first, blank))


def _indented(piece: Piece, width: int) -> Piece:
    if isinstance(piece, Literal):
        return replace(piece, text=piece.text.replace("\n", "\n" + " " * width))
    if isinstance(piece.value, Indented):
        return replace(piece, value=Indented(piece.value.text, piece.value.column + width))
    return piece


def _as_lines(value: Any) -> str:
    """YAML text ends in a line break, which the template's own line supplies too."""
    return YamlText(value.removesuffix("\n")) if isinstance(value, YamlText) else text(value)


def nindent(value: Any, width: int) -> str:
    indented = indent(value, width, first=True)
    return Fragment.of([Literal("\n"), indented], "\n" + indented)


def trim(value: Any, chars: str | None = None) -> str:
    """Jinja's `trim`, but a macro's output stays YAML."""
    if not isinstance(value, Fragment):
        return YamlText(value.strip(chars)) if isinstance(value, YamlText) else text(value).strip(chars)
    pieces = flatten([value])
    while pieces and isinstance(first := pieces[0], Literal) and not first.text.strip(chars):
        del pieces[0]
    while pieces and isinstance(last := pieces[-1], Literal) and not last.text.strip(chars):
        del pieces[-1]
    if pieces:
        pieces[0] = _trimmed_start(pieces[0], chars)
        pieces[-1] = _trimmed_end(pieces[-1], chars)
    return Fragment.of(pieces, value.strip(chars))


def _trimmed_start(piece: Piece, chars: str | None) -> Piece:
    if isinstance(piece, Literal):
        kept = piece.text.lstrip(chars)
        return Literal(kept, piece.file, piece.line + piece.text.count("\n") - kept.count("\n"))
    return replace(piece, value=piece.value.lstrip(chars)) if isinstance(piece.value, str) else piece


def _trimmed_end(piece: Piece, chars: str | None) -> Piece:
    if isinstance(piece, Literal):
        return replace(piece, text=piece.text.rstrip(chars))
    return replace(piece, value=piece.value.rstrip(chars)) if isinstance(piece.value, str) else piece


@pass_environment
def join(environment: Environment, values: Any, d: str = "", attribute: str | int | None = None) -> str:
    """Jinja's `join`, with each item written as it would be by itself."""
    return text(d).join(map(text, map(filters.make_attrgetter(environment, attribute), values)))


FILTERS: dict[str, Callable[..., Any]] = {
    "b64encode": b64encode,
    "b64decode": b64decode,
    "base64": b64encode,
    "sha256": sha256,
    "to_json": to_json,
    "to_yaml": to_yaml,
    "from_yaml": from_yaml,
    "required": required,
    "shell_quote": shell_quote,
    "data_url": data_url,
    "indent": indent,
    "nindent": nindent,
    "trim": trim,
    "join": join,
    "string": text,
    "tojson": to_sorted_json,
    "safe": lambda value: value,
    # The same under the names that Helm's authors have in their fingers.
    "b64enc": b64encode,
    "b64dec": b64decode,
    "sha256sum": sha256,
    "toJson": to_json,
    "toYaml": to_yaml,
    "fromYaml": from_yaml,
    "quote": text,
}
