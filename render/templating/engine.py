"""Jinja's sandbox, set up to produce pieces instead of text."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterable, Iterator, MutableMapping
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateNotFound, TemplateSyntaxError, Undefined, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.exceptions import SecurityError, UndefinedError
from jinja2.sandbox import SandboxedEnvironment

from render.errors import Position, RenderError, closest, suggest
from render.fields import Map
from render.limits import MAX_TEMPLATE_STEPS
from render.system.files import read_text
from render.templating.filters import FILTERS, data, size_of, text
from render.templating.pieces import Fragment, Output, check_size, flatten


class _PieceGenerator(CodeGenerator):
    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Yield each literal and each value as a piece of its own."""
        if frame.require_output_check:
            self.writeline("if parent_template is None:")
            self.indent()
        for child in node.nodes:
            self.start_write(frame, child)
            if isinstance(child, nodes.TemplateData):
                self.write(f"(True, {child.data!r}")
            else:
                self.write("(False, environment.data(")
                self.visit(child, frame)
                self.write(")")
            self.write(f", {self.name!r}, {child.lineno})")
            self.end_write(frame)
        if frame.require_output_check:
            self.outdent()

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for loop in node.find_all(nodes.For):
            loop.iter = nodes.Filter(loop.iter, "_counted", [], [], None, None, lineno=loop.lineno)
        for call in node.find_all(nodes.Call):
            if isinstance(method := call.node, nodes.Getattr):
                name = nodes.Const(method.attr)
                call.node = nodes.Filter(method.node, "_method", [name], [], None, None, lineno=call.lineno)
        for concat in node.find_all(nodes.Concat):
            concat.nodes = [nodes.Filter(part, "string", [], [], None, None) for part in concat.nodes]
        node.set_environment(self.environment)
        super().visit_Template(node, frame)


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

    code_generator_class = _PieceGenerator
    intercepted_binops = frozenset({"+", "*", "**"})
    concat = staticmethod(Fragment.of)

    def __init__(self, *roots: Path) -> None:
        super().__init__(
            undefined=_Missing,
            keep_trailing_newline=True,
            optimized=False,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        )
        self._roots = roots
        self._templates: dict[str, Template] = {}
        self._steps = self._written = 0
        self.filters.update(FILTERS, _counted=self._counted, _method=self._method)
        del self.filters["random"], self.globals["lipsum"]  # The same input gives the same bytes.
        self.globals["fail"] = _fail

    def output(self, path: Path, variables: Map) -> Output:
        self._steps, self._written, self._templates = 0, 0, {}
        # As globals, so that imported macros see them too.
        self._variables = {**self.globals, "file": lambda name: read_text(self.join_path(name, str(path))), **variables}
        try:
            template = self._load(str(path))
            return Output(flatten(template.root_render_func(template.new_context())))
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
        """An include is looked for beside the template that names it, then in each root."""
        found = (folder / template for folder in (Path(parent).parent, *self._roots))
        path = next((path for path in found if path.is_file()), None)
        if path is None:
            raise TemplateNotFound(template)
        if not any(path.resolve().is_relative_to(root.resolve()) for root in self._roots):
            raise RenderError(f"{template} is outside the project", "move it into the project's folder")
        return os.path.normpath(path)

    def select_template(self, names: Any, parent: str | None = None, globals: Any = None) -> Template:
        for name in names:
            try:
                return self.get_template(name, parent)
            except TemplateNotFound:
                continue
        raise TemplateNotFound(" or ".join(names))

    def _load_template(self, name: str, globals: MutableMapping[str, Any] | None) -> Template:
        self._step()
        return self._load(name)

    def _load(self, name: str) -> Template:
        if name not in self._templates:
            self._templates[name] = Template.from_code(self, _compile(read_text(name), name), self._variables)
        return self._templates[name]

    # What compiled templates call

    def data(self, value: Any) -> Any:
        self._written += size_of(value)
        check_size(self._written)
        return value if type(value) is str else data(value)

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
        self._step()
        return super().getattr(obj, name)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "+" and isinstance(left, str | list):
            check_size(len(left) * (2 if isinstance(left, str) else 32))
        if operator == "**":
            check_size(int(abs(right) * max(int(abs(left)).bit_length() - 1, 0)) << 12)
        for many, times in ((left, right), (right, left)):
            if operator == "*" and isinstance(many, str | list | tuple) and isinstance(times, int):
                check_size(len(many) * times * (1 if isinstance(many, str) else 16))
        return super().call_binop(context, operator, left, right)

    def call(self, context: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._step(10)
        return super().call(context, function, *args, **kwargs)

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._step()
            yield item

    def _step(self, cost: int = 1) -> None:
        self._steps += cost
        if self._steps > MAX_TEMPLATE_STEPS:
            raise RenderError(f"the template passes the limit of {MAX_TEMPLATE_STEPS:,} steps", "loop less")


@lru_cache(maxsize=256)
def _compile(source: str, name: str) -> CodeType:
    """Compiled code does not depend on its engine, so a long-lived process compiles a template once."""
    return Engine().compile(source, name)


def _fail(message: str) -> None:
    raise RenderError(text(message), "change the values that lead here")


def _syntax_fix(error: TemplateSyntaxError) -> str:
    if "No filter named" in (message := error.message or ""):
        return suggest(message.split("'")[1], (name for name in Engine().filters if name[0] != "_"))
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
    # A ValueError or KeyError quotes the value, which may be a secret.
    detail = type(error).__name__ if isinstance(error, ValueError | KeyError | MemoryError) else error
    return RenderError(f"the expression failed: {detail}", "check the types of the values that it uses")
