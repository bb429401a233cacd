"""Compiling a template to code that yields pieces and keeps to the budget, and noting which values it reads."""

from collections.abc import Iterator
from types import CodeType
from typing import Any

from jinja2 import Environment, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer
from msgspec import Struct

from render.yamlio.scalars import as_text

ValuePath = tuple[str, ...]
"""Keys that lead into `values`. All that lies below the last counts too, so `()` is every value."""


class Compiled(Struct, frozen=True):
    code: CodeType
    reads: frozenset[ValuePath]
    """Whatever the branch taken."""
    includes: frozenset[str]


def compile_template(environment: Environment, source: str, name: str) -> Compiled:
    tree = environment.parse(source, name)
    reads, includes = set(_reads(tree)), set()
    for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        named = getattr(node, "template", None)
        if isinstance(named, nodes.Const):
            includes.add(str(named.value))
        else:
            reads.add(())  # There is no telling what it will include.
    tree = _Instrument().visit(tree)
    tree.set_environment(environment)
    return Compiled(environment.compile(tree, name), frozenset(reads), frozenset(includes))


def _reads(node: nodes.Node) -> Iterator[ValuePath]:
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):  # A method, and not a key.
        owner, rest = node.node.node, list(node.iter_child_nodes(exclude=("node",)))
        path = _path(owner)
        if path is not None and node.node.attr == "get" and rest and isinstance(rest[0], nodes.Const):
            yield (*path, as_text(rest[0].value))
        else:
            rest.append(owner)
    elif (path := _path(node)) is not None:
        yield path
        return
    else:
        rest = list(node.iter_child_nodes())
    for child in rest:
        yield from _reads(child)


def _path(node: nodes.Node) -> ValuePath | None:
    """The keys of an expression such as `values.a["b"]`."""
    if isinstance(node, nodes.Name):
        return () if node.name == "values" and node.ctx == "load" else None
    if isinstance(node, nodes.Getattr):
        key = node.attr
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        key = as_text(node.arg.value)
    else:
        return None
    path = _path(node.node)
    return None if path is None else (*path, key)


def _through(name: str, node: nodes.Node, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


class _Instrument(NodeTransformer):
    """Sends loops, methods and all that makes a new value through the engine's own filters."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _through("_counted", node.iter)
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            node.node = _through("_method", node.node.node, nodes.Const(node.node.attr))
        elif isinstance(node, nodes.Concat):
            node.nodes = [_through("string", part) for part in node.nodes]
        elif isinstance(node, nodes.EvalContextModifier):
            node.options = []  # `autoescape` is for HTML.
        elif _makes_a_collection(node):
            return _through("_held", node)
        return node


def _makes_a_collection(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Getitem):
        return isinstance(node.arg, nodes.Slice)
    if isinstance(node, nodes.Name):
        return node.name in ("varargs", "kwargs") and node.ctx == "load"
    return isinstance(node, nodes.List | nodes.Dict) or (isinstance(node, nodes.Tuple) and node.ctx == "load")


class PieceGenerator(CodeGenerator):
    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Yield each literal and each value as a piece of its own."""
        if frame.require_output_check:
            self.writeline("if parent_template is None:")
            self.indent()
        for child in node.nodes:
            self.start_write(frame, child)
            if isinstance(child, nodes.TemplateData):
                self.write(f"environment.literal({child.data!r}")
            else:
                self.write("environment.value(")
                self.visit(child, frame)
            self.write(f", {self.name!r}, {child.lineno})")
            self.end_write(frame)
        if frame.require_output_check:
            self.outdent()
