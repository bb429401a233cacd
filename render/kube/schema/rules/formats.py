"""The formats of values that several rules share, and those that take some parsing."""

import re
from collections.abc import Callable
from decimal import Decimal
from ipaddress import ip_address

from render.kube import names, quantity
from render.kube.schema.rules.forms import Format, at_least, between, either, text


def named(rule: names.NameRule) -> Format:
    return text(lambda found: names.is_valid(found, rule), rule.wording)


def matching(pattern: str, wording: str) -> Format:
    return text(lambda found: re.fullmatch(pattern, found, re.ASCII | re.DOTALL), wording)


def amount(test: Callable[[Decimal], bool], wording: str) -> Format:
    return Format((int, float, str), lambda found: (number := quantity.parse(found)) is None or test(number), wording)


def amount_among(choices: str) -> Format:
    return amount(lambda number: number in map(quantity.parse, choices.split()), f"one of {choices}")


def is_ip(found: str) -> bool:

    try:
        ip_address(re.sub(r"(?<![^.])0+(?=[0-9]+(?:\.|$))", "", found))  # The server still takes leading zeros.
    except ValueError:
        return False
    return "%" not in found


def is_cidr(found: str) -> bool:
    address, _, bits = found.partition("/")
    return (
        is_ip(address) and re.fullmatch("[0-9]{1,3}", bits) is not None and int(bits) <= (128 if ":" in found else 32)
    )


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DAYS = "sun mon tue wed thu fri sat".split()
_CRON_FIELDS: tuple[tuple[int, int, list[str]], ...] = (
    (0, 59, []),
    (0, 23, []),
    (1, 31, []),
    (1, 12, _MONTHS),
    (0, 6, _DAYS),
)
_CRON_WORDS = r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every [-+]?(0|([0-9.]+(ns|us|µs|ms|s|m|h))+))"


def _is_schedule(found: str) -> bool:
    """As robfig/cron reads it."""
    if found.startswith("@"):
        return re.fullmatch(_CRON_WORDS, found) is not None
    fields = found.lower().split()
    return len(fields) == len(_CRON_FIELDS) and all(
        _is_cron_range(part, *bounds)
        for field, bounds in zip(fields, _CRON_FIELDS, strict=True)
        for part in filter(None, field.split(","))
    )


def _is_cron_range(part: str, least: int, most: int, words: list[str]) -> bool:
    span, slash, step = part.partition("/")
    if slash and not re.fullmatch(r"\+?0*[1-9][0-9]{0,8}", step):
        return False
    ends = span.split("-")
    if ends[0] in ("*", "?"):
        return True
    if len(ends) > 2 or not all(end in words or re.fullmatch(r"\+?[0-9]{1,9}", end) for end in ends):
        return False
    numbers = [least + words.index(end) if end in words else int(end) for end in ends]
    return least <= numbers[0] <= numbers[-1] <= most


def _is_time_zone(found: str) -> bool:
    """Where this machine has no time zone database, any name may be right."""
    from zoneinfo import ZoneInfo

    def exists(name: str) -> bool:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            return False
        return True

    return found.lower() != "local" and (exists(found) or not exists("Europe/Paris"))


def _has_no_parent(path: str) -> bool:
    return ".." not in path.split("/")


NOT_NEGATIVE = at_least(0)
POSITIVE = at_least(1)
PORT = between(1, 65535)
PORT_OR_ZERO = between(0, 65535)
PORT_OR_NAME = either(PORT, named(names.PORT))
ID = between(0, 2**31 - 1)
FILE_MODE = Format((int,), lambda mode: 0 <= mode <= 0o777, "from 0 to 0777; an octal number needs its leading 0")
COUNT_OR_PERCENT = either(NOT_NEGATIVE, matching("[0-9]+%", "a percentage such as 25%"))
COUNT_OR_SHARE = either(NOT_NEGATIVE, matching("0*([0-9]{1,2}|100)%", "a percentage up to 100%"))
AMOUNT = amount(lambda number: number >= 0, "0 or more")
POSITIVE_AMOUNT = amount(lambda number: number > 0, "more than 0")

LABEL = named(names.LABEL)
SERVICE_NAME = matching("[a-z]([-a-z0-9]{0,61}[a-z0-9])?", f"{names.LABEL.wording}, starting with a letter")
SUBDOMAIN = named(names.SUBDOMAIN)
KEY = named(names.KEY)
ANY_CASE_KEY = text(lambda found: names.is_valid(found.lower(), names.KEY), names.KEY.wording)
LABEL_VALUE = text(lambda found: not found or names.is_valid(found, names.LABEL_VALUE), names.LABEL_VALUE.wording)
DATA_KEY = named(names.DATA_KEY)
PATH_SEGMENT = named(names.PATH_SEGMENT)
NOT_EMPTY = text(bool, "a string that is not empty")

IP = text(is_ip, "an IP address")
CIDR = text(is_cidr, "a network such as 10.0.0.0/8")
ABSOLUTE_PATH = matching("/.*", "a path that starts with /")
PATH_WITHOUT_PARENT = text(_has_no_parent, "a path without `..`")
RELATIVE_PATH = text(lambda path: path[0] != "/" and _has_no_parent(path), "a relative path without `..`")
FILE_IN_VOLUME = text(lambda path: RELATIVE_PATH.test(path) and not path.startswith(".."), RELATIVE_PATH.wording)
SCHEDULE = text(_is_schedule, "five fields, such as `*/15 0-6 * * mon`, or a word such as @daily")
TIME_ZONE = text(_is_time_zone, "a name such as Europe/Paris")


FALSE = Format((bool,), lambda switch: not switch, "false")
DRIVER = text(lambda name: len(name) <= 63 and SUBDOMAIN.test(name.lower()), "a DNS name of at most 63 characters")
NAME_OR_PREFIX = text(lambda name: SUBDOMAIN.test(re.sub("-$", "a", name)), SUBDOMAIN.wording)


TIME = matching(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d.*", "a time such as 2030-01-31T12:00:00Z")
QUALIFIED_PATH = text(
    lambda path: SUBDOMAIN.test(path.partition("/")[0]) and re.fullmatch(r"[^/]+/\S+", path), "like example.com/name"
)
