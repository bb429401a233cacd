"""Regular expressions that are compiled when first used, since a small run needs few and would feel them all."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Called once for each method, which is then found on the instance."""
        found = getattr(re.compile(*self._arguments), name)
        setattr(self, name, found)
        return found
