"""Bounding the whole of a render, whatever it calls.

Only a process of its own can be held to limits of time and memory, but starting one costs more than most templates
do. So a render starts here, on a small allowance, and may do only what is known to cost no more than its operands
weigh. At anything else it stops with `TooHeavy`, and starts again in a confined process. What these tables lack is
therefore slower, and never unsafe.
"""

import time
from collections.abc import ItemsView, Iterable, KeysView, ValuesView
from types import GeneratorType
from typing import Any

from jinja2 import Undefined, pass_context
from jinja2.runtime import BlockReference, Context, LoopContext, Macro
from jinja2.utils import Namespace

from render.errors import RenderError
from render.limits import CHARACTERS_PER_NODE, MAX_TEMPLATE_STEPS
from render.templating.filters import text

_ALLOWANCE = 16_000_000
"""Characters that may be handled before a render counts as heavy."""
_SECONDS = 0.5

# Filters, tests and methods that take no longer for a larger operand.
_FREE = frozenset(
    "default d required length count first last get items keys values cycle defined undefined none boolean true false"
    " integer float number mapping sequence iterable sameas".split()
)
# Those whose time and result are bounded by the product of their operands' sizes.
_PROPORTIONAL = frozenset(
    "b64encode b64decode base64 b64enc b64dec sha256 sha256sum to_json toJson tojson to_yaml toYaml shell_quote"
    " data_url indent nindent trim join string quote safe upper lower title capitalize replace int abs list map select"
    " reject selectattr rejectattr sort dictsort unique reverse min max eq equalto == ne != in startswith endswith"
    " from_yaml split splitlines strip lstrip rstrip removeprefix removesuffix partition rpartition".split()
)
_CHEAP_ON_NUMBERS = frozenset({"odd", "even", "divisibleby", "*", "%"})
_LARGEST_NUMBER = 2**64


class TooHeavy(Exception):
    pass


class Budget:
    def __init__(self, confined: bool) -> None:
        self._confined = confined
        self._steps = 0
        self._left = _ALLOWANCE
        self._deadline = time.monotonic() + _SECONDS

    def step(self, cost: int = 1) -> None:
        self._steps += cost
        if self._steps > MAX_TEMPLATE_STEPS:
            raise RenderError(f"the template passes the limit of {MAX_TEMPLATE_STEPS:,} steps", "loop less")
        if not self._confined and time.monotonic() > self._deadline:
            raise TooHeavy

    def hold(self, value: Any) -> Any:
        """Count a value that the template has made. A list that holds another twice counts it twice."""
        if not self._confined:
            self._spend(self._size(value))
        return value

    def allow(self, name: str, subject: Any, arguments: Iterable[Any]) -> None:
        """Ask before running the filter, test, method or operator of this name."""
        if self._confined or name in _FREE:
            return
        if name in _PROPORTIONAL:
            factor = 1
            for each in arguments:
                factor += abs(each) if isinstance(each, int) else self._size(each)
            self._spend(self._size(subject) * factor)
            if name == "from_yaml" and "*" in text(subject):  # With aliases, a short text can stand for much.
                raise TooHeavy
        elif name not in _CHEAP_ON_NUMBERS or not all(map(_is_small_number, (subject, *arguments))):
            raise TooHeavy

    def allow_call(self, function: Any, arguments: list[Any], own: Iterable[Any]) -> None:
        """`own` are the functions that the engine gives to templates."""
        self.step(10)
        if self._confined or isinstance(function, Macro | LoopContext | BlockReference | Undefined):
            return
        owner = getattr(function, "__self__", None)
        if function is dict or function is Namespace or any(function is each for each in own):
            self.hold(arguments)
        elif isinstance(owner, str | dict | LoopContext):
            self.allow(function.__name__, owner, arguments)
        else:
            raise TooHeavy

    def _spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise TooHeavy

    def _size(self, value: Any) -> int:
        size, pending = 0, [value]
        while pending and size <= self._left:
            node = pending.pop()
            if isinstance(node, str):
                size += len(node) + 1
            elif isinstance(node, dict):
                size += CHARACTERS_PER_NODE * len(node) + 1
                pending += (*dict.keys(node), *dict.values(node))
            elif isinstance(node, _LEAVES) or node is None:
                size += 1
            elif isinstance(node, _COLLECTIONS):
                size += CHARACTERS_PER_NODE * len(node) + 1
                pending += () if isinstance(node, range) else node
            else:
                raise TooHeavy
        return size


_LEAVES = (int, float, Undefined, GeneratorType)  # What a generator yields was counted when it was made.
_COLLECTIONS = (list, tuple, range, KeysView, ValuesView, ItemsView)


def _is_small_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER


def gated(name: str, function: Any) -> Any:
    """A filter or test that asks the budget first. Its text is plain: Jinja's `Markup` escapes what is added to it."""
    if name in _FREE:
        return function
    wants = getattr(getattr(function, "jinja_pass_arg", None), "name", "")

    @pass_context
    def run(context: Context, value: Any, *arguments: Any, **keywords: Any) -> Any:
        environment: Any = context.environment
        environment.budget.allow(name, value, (*arguments, *keywords.values()))
        if wants:
            first = {"context": context, "eval_context": context.eval_ctx, "environment": environment}[wants]
            result = function(first, value, *arguments, **keywords)
        else:
            result = function(value, *arguments, **keywords)
        return str.__str__(result) if hasattr(type(result), "__html__") else result

    return run
