"""Holding the library's arguments to their types, so that a mistake is a RenderError like any other."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from render.errors import RenderError, suggest
from render.fields import describe
from render.system.memory import seldom_collected

P = ParamSpec("P")
R = TypeVar("R")

_PATH = ((str, os.PathLike), "a path")
_TEXT = ((str,), "a string")
_FLAG = ((bool, int), "True or False")
_MAP = ((Mapping,), "a dict")
_LIST = ((str, Iterable), "a string or a list of them")
# By the parameter's name. Manifests, entries and rows are checked where they are read.
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("project", "bundle", "output", "folder", "config"), _PATH),
    **dict.fromkeys(("target", "provider", "namespace", "base", "kube_version", "profile", "feature_set"), _TEXT),
    **dict.fromkeys(("offline", "all_ports", "network_policy"), _FLAG),
    **dict.fromkeys(("values", "mirrors", "images", "node_groups"), _MAP),
    **dict.fromkeys(("targets", "waive", "deny", "mask", "image_fields"), _LIST),
    "update": ((bool, int, str, Iterable), "True, False or the names of images"),
    "jobs": ((int,), "a number"),
}
_REQUIRED = ("output", "folder", "base", "jobs")


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function one of the library's, which raise only RenderError."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    known = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    needed = positional[: len(positional) - len(function.__defaults__ or ())]

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        given = dict(zip(positional, args, strict=False))
        if len(args) > len(positional) or given.keys() & kwargs.keys():
            raise RenderError(
                f"{function.__name__} got too many arguments", f"give only {', '.join(positional)} by position"
            )
        given |= kwargs
        for name, value in given.items():
            if name not in known:
                raise RenderError(f"{function.__name__} has no argument `{name}`", suggest(name, known))
            _check(name, value)
        for name in (name for name in needed if name not in given):
            raise RenderError(f"{function.__name__} needs `{name}`", "pass it")
        try:
            with seldom_collected():
                return function(*args, **kwargs)
        except OSError as error:
            raise RenderError(str(error), "check the path and its permissions") from error

    return checked


def _check(name: str, value: Any) -> None:
    if name not in _TYPES or (value is None and name not in _REQUIRED):
        return
    types, wanted = _TYPES[name]
    if not isinstance(value, types) or isinstance(value, bytes):
        raise RenderError(f"`{name}` is {describe(value)}", f"pass {wanted}")
    if _TYPES[name] is _PATH and "\0" in str(value):
        raise RenderError(f"`{name}` holds a NUL character", f"pass {wanted}")


def names(given: str | Iterable[str] | None) -> list[str]:
    found = [given] if isinstance(given, str) else list(given or ())
    for each in found:
        if not isinstance(each, str):
            raise RenderError(f"a list of names holds {describe(each)}", "pass strings")
    return found
