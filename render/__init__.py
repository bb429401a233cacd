"""Render Kubernetes manifests, put kube-rbac-proxy in front of their metrics, and prove the wiring.

>>> import render
>>> result = render.build(provider="mco")
>>> result.objects[0]["kind"]
'Namespace'
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from render.errors import RenderError
from render.version import __version__

if TYPE_CHECKING:
    from render.api import (
        audit,
        build,
        check,
        diff,
        images,
        init,
        inject,
        lock,
        matrix,
        mirror_list,
        review,
        test,
        upgrade,
        values,
        write,
    )
    from render.compare.differences import Difference
    from render.compare.upgrade import Step
    from render.findings import Finding, FindingsError
    from render.jobs.endpoints import Endpoint
    from render.manifests.result import Result
    from render.protect.settings import Protect
    from render.wiring.matrix import Row

__all__ = [
    "Difference",
    "Endpoint",
    "Finding",
    "FindingsError",
    "Protect",
    "RenderError",
    "Result",
    "Row",
    "Step",
    "__version__",
    "audit",
    "build",
    "check",
    "diff",
    "images",
    "init",
    "inject",
    "lock",
    "matrix",
    "mirror_list",
    "review",
    "test",
    "upgrade",
    "values",
    "write",
]

# Each name is imported when it is first used, so that a command pays only for what it needs.
_HOMES = {
    "Difference": "compare.differences",
    "Finding": "findings",
    "FindingsError": "findings",
    "Protect": "protect.settings",
    "Result": "manifests.result",
    "Row": "wiring.matrix",
    "Step": "compare.upgrade",
    "Endpoint": "jobs.endpoints",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'render' has no attribute {name!r}")
    return getattr(import_module(f"render.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
