"""Jinja's sandbox, set up to produce pieces instead of text."""

import os
import traceback
from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateNotFound, TemplateSyntaxError, Undefined
from jinja2.exceptions import SecurityError, UndefinedError
from jinja2.filters import FILTERS as JINJA_FILTERS
from jinja2.sandbox import SandboxedEnvironment
from jinja2.tests import TESTS as JINJA_TESTS

from render.errors import Position, RenderError, closest, suggest
from render.fields import Map
from render.limits import MAX_TEMPLATE_MEMORY, MAX_TEMPLATE_SECONDS
from render.system.files import read_text
from render.templating.budget import Budget, TooHeavy, gated
from render.templating.compiler import Compiled, PieceGenerator, ValuePath, compile_template
from render.templating.filters import FILTERS, data, size_of, text
from render.templating.pieces import Fragment, Literal, Output, Piece, Value, check_size, flatten

_DO_LESS = "look for a step that makes a huge string, list or number"


class _Missing(StrictUndefined):
    """An undefined value that fails with a spelling hint."""

    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        owner, name = self._undefined_obj, str(self._undefined_name)
        if self._undefined_hint:
            return self._undefined_hint
        if explain := getattr(owner, "explain_missing", None):
            return str(explain(name)).replace("\n  fix: ", "\n")
        if isinstance(owner, dict):
            hint = f"did you mean {meant!r}? If not, set" if (meant := closest(name, map(str, owner))) else "set"
            return f"`{name}` is undefined\n{hint} it, or give a fallback with `| default(...)`"
        return f"`{name}` is undefined"


class Engine(SandboxedEnvironment):
    """Renders templates, which may include files below `roots` and nothing else."""

    code_generator_class = PieceGenerator
    intercepted_binops = frozenset({"+", "*", "**", "%"})
    concat = staticmethod(Fragment.of)
    literal = Literal

    def __init__(self, *roots: Path) -> None:
        super().__init__(
            undefined=_Missing,
            keep_trailing_newline=True,
            optimized=False,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        )
        self._roots = roots
        self.filters = {**_FILTERS, "_counted": self._counted, "_method": self._method, "_held": self._held}
        self.tests = _TESTS
        del self.globals["lipsum"]  # The same input gives the same bytes.

    def output(self, path: Path, variables: Map) -> Output:
        try:
            return Output(self._pieces(path, variables, Budget(confined=False)))
        except TooHeavy:
            from render.system import confined

        cause = f"the template passes the limit of {MAX_TEMPLATE_SECONDS} seconds"
        work = partial(_without_an_allowance, self._roots, path, variables)
        job = confined.Job(work, MAX_TEMPLATE_SECONDS, MAX_TEMPLATE_MEMORY, RenderError(cause, _DO_LESS))
        try:
            return Output(job.run())
        except RenderError as error:
            raise error.located(Position(str(path))) from None

    def reads(self, path: Path) -> set[ValuePath]:
        """The values that a template, or one that it includes, may read."""
        found: set[ValuePath] = set()
        pending, seen = [str(path)], {str(path)}
        while pending:
            name = pending.pop()
            with suppress(TemplateSyntaxError, RenderError):  # In a branch that was not taken.
                compiled = _compile(read_text(name), name)
                found |= compiled.reads
                included = {self._find(each, name) for each in compiled.includes}
                pending += (each for each in included - seen if each)
                seen.update(pending)
        return found

    def _pieces(self, path: Path, variables: Map, budget: Budget) -> list[Piece]:
        def file(name: str) -> Any:
            return budget.hold(read_text(self.join_path(name, str(path))))

        self.budget, self._written = budget, 0
        self._templates: dict[str, Template] = {}
        self._functions = (file, _fail, self.globals["range"])
        # As globals, so that imported macros see them too.
        self._variables = {**self.globals, "file": file, "fail": _fail, **variables}
        try:
            template = self._load(str(path))
            pieces = flatten(template.root_render_func(template.new_context()))
            check_size(sum(len(piece.text) for piece in pieces if isinstance(piece, Literal)) + self._written)
            return pieces
        except TooHeavy:
            raise
        except TemplateSyntaxError as error:
            at = Position(error.name or str(path), error.lineno)
            raise RenderError(f"invalid template: {error.message}", _syntax_fix(error), at) from None
        except Exception as error:
            raise _explain(error).located(self._position(error) or Position(str(path))) from None

    def _position(self, error: Exception) -> Position | None:
        """The innermost template line on the way to an exception."""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if template := frame.f_globals.get("__jinja_template__"):
                return Position(template.name, template.get_corresponding_lineno(line))
        return None

    # Loading

    def join_path(self, template: str, parent: str) -> str:
        if not (path := self._find(template, parent)):
            raise TemplateNotFound(template)
        if not any(Path(path).resolve().is_relative_to(root.resolve()) for root in self._roots):
            raise RenderError(f"{template} is outside the project", "move it into the project's folder")
        return path

    def _find(self, template: str, parent: str) -> str:
        """An include is looked for beside the template that names it, then in each root."""
        found = (folder / template for folder in (Path(parent).parent, *self._roots))
        return next((os.path.normpath(path) for path in found if os.path.isfile(path)), "")

    def select_template(self, names: Any, parent: str | None = None, globals: Any = None) -> Template:
        for name in names:
            try:
                return self.get_template(name, parent)
            except TemplateNotFound:
                continue
        raise TemplateNotFound(" or ".join(names))

    def _load_template(self, name: str, globals: MutableMapping[str, Any] | None) -> Template:
        self.budget.step()
        return self._load(name)

    def _load(self, name: str) -> Template:
        if name not in self._templates:
            self._templates[name] = Template.from_code(self, _compile(read_text(name), name).code, self._variables)
        return self._templates[name]

    # What compiled templates call

    def value(self, value: Any, file: str, line: int) -> Value:
        self._written += size_of(value)
        check_size(self._written)
        if type(value) is not str:
            value = data(self.budget.hold(value))
        return Value(value, file, line)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """On a map, `.items` is the user's key; only `.items()` is the method."""
        if isinstance(obj, dict | Undefined):
            return self.getitem(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Undefined):
            return obj  # So that `values.a.b | default(1)` works when `a` is missing too.
        if not isinstance(obj, dict):
            return super().getitem(obj, argument)
        key = argument if argument in obj or argument is None else text(argument)
        return obj[key] if key in obj else self.undefined(obj=obj, name=key)

    def _method(self, obj: Any, name: str) -> Any:
        self.budget.step()
        return super().getattr(obj, name)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "+":
            self.budget.hold((left, right))
        else:
            self.budget.allow(operator, left, (right,))
        return super().call_binop(context, operator, left, right)

    def call(self, context: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        given = [*args, *(each for name, each in kwargs.items() if name not in ("_loop_vars", "_block_vars"))]
        self.budget.allow_call(function, given, self._functions)
        return super().call(context, function, *args, **kwargs)

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.budget.step()
            yield item

    def _held(self, value: Any) -> Any:
        return self.budget.hold(value)


_FILTERS: Map = {name: gated(name, each) for name, each in {**JINJA_FILTERS, **FILTERS}.items() if name != "random"}
_TESTS: Map = {name: gated(name, each) for name, each in JINJA_TESTS.items()}


def _without_an_allowance(roots: tuple[Path, ...], path: Path, variables: Map) -> list[Piece]:
    return Engine(*roots)._pieces(path, variables, Budget(confined=True))


@lru_cache(maxsize=256)
def _compile(source: str, name: str) -> Compiled:
    """Compiled code does not depend on its engine, so a long-lived process compiles a template once."""
    return compile_template(Engine(), source, name)


def _fail(message: str) -> None:
    raise RenderError(text(message), "change the values that lead here")


def _syntax_fix(error: TemplateSyntaxError) -> str:
    if "No filter named" in (message := error.message or ""):
        return suggest(message.split("'")[1], _FILTERS)
    return "check the Jinja syntax; put `{{ ... }}` that is meant for another program in `{% raw %}`"


def _explain(error: Exception) -> RenderError:
    if isinstance(error, RenderError):
        return error
    if isinstance(error, UndefinedError):
        cause, _, fix = str(error).partition("\n")
        return RenderError(cause, fix or "templates see `values`, `images`, `bundle` and `target`")
    if isinstance(error, TemplateNotFound):
        return RenderError(f"cannot find {error.name}", "name a file beside this template or in the project")
    if isinstance(error, SecurityError):
        return RenderError(f"not allowed in a template: {error}", "use only the data that the template is given")
    if isinstance(error, RecursionError):
        return RenderError("the template recurses without end", "check its includes and macros")
    if isinstance(error, MemoryError):
        return RenderError(f"the template passes the limit of {MAX_TEMPLATE_MEMORY >> 20} MiB of memory", _DO_LESS)
    # A ValueError or KeyError quotes the value, which may be a secret.
    detail = type(error).__name__ if isinstance(error, ValueError | KeyError) else error
    return RenderError(f"the expression failed: {detail}", "check the types of the values that it uses")
