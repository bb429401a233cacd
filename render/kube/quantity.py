"""Amounts such as `500m` and `64Mi`."""

import re
from decimal import Decimal
from typing import Any

_QUANTITY = r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:([KMGTPE]i|[numkMGTPE])|[eE]([-+]?[0-9]{1,3}))?"
_DECIMAL = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}


def parse(value: Any) -> Decimal | None:
    """None for what is not a quantity."""
    found = re.fullmatch(_QUANTITY, str(value).strip()) if isinstance(value, str | int | float) else None
    if not found:
        return None
    number, suffix, exponent = found.groups()
    if suffix in _BINARY:
        return Decimal(number) * (1 << _BINARY[suffix])
    return Decimal(number).scaleb(_DECIMAL[suffix] if suffix else int(exponent or 0))
