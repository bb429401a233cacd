"""Providers: targets that come ready-made, from this package or from another. These names are all that one needs."""

from render.project.context import Context
from render.protect.settings import Protect
from render.providers.provider import Plan, Provider
from render.settings import Settings

__all__ = ["Context", "Plan", "Protect", "Provider", "Settings"]
