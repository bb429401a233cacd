"""Checks on the wiring. One from another package needs only these two names."""

from render.checks.base import Check, Problem

__all__ = ["Check", "Problem"]
