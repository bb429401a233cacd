"""Secrets that are known by the name which they stand under, in any case or word order."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

_PASSWORD = re.compile(r"\w*(?:passw(?:or)?d|passphrase)\w*|\w*token|pass|pwd?|psk|requirepass|masterauth")
_SECRET = re.compile(r"\w*secret|credentials?")
_KINDS_OF_KEY = (
    "api access private secret encryption signing license master auth account admin session shared routing hmac"
).split()

# After a word such as `password`, these say that the value only describes one: `passwordFile`, `TOKEN_TTL`.
_DESCRIBES = frozenset(
    "name names namespace ref reference file filename path dir directory mount url uri endpoint type mode ttl"
    " expiration expiry expires seconds duration timeout lifetime interval period length size count limit enabled"
    " header audience audiences issuer policy provider store source method format selector label labels annotation"
    " prefix suffix version field template class engine backend regex pattern authentication encryption host port"
    " username sh py lua tpl tmpl html yaml yml json conf".split()
)
# Before `secret`, these say that the value is a Secret's name: `existingSecret`, `tlsSecret`.
_NAMES_A_SECRET = frozenset(
    "existing tls ssl cert certs certificate ca pull config credentials password checksum from inject".split()
)

# The last word of a name under which a Secret holds an address or the like, beside its secrets.
_SAYS_WHERE = frozenset(
    "url uri server servers host hostname addr address endpoint port project namespace region bucket database".split()
)
_PLAIN_WORD = re.compile(r"(?:[A-Z]?[a-z]{1,15}){0,2}(?:\d{1,2}[a-z]{0,2})?|\d{1,5}")

_SWITCH_OR_REFERENCE = re.compile(r"(?is)true|false|yes|no|on|off|none|placeholder|\$[({].*|")
_PATH = re.compile(
    r"(?s)/(?:etc|var|run|tmp|mnt|opt|home|root|srv|usr|dev|data|app|api|vault|secrets?|certs?|config|tls|oauth2?|v\d)"
    r"(?:/.*)?|(?:/[a-z][a-z._-]*)+/?"
)
_FEWEST_DIGITS = 4

SIGNS = ("pass", "pw", "psk", "token", "secret", "credential", "masterauth")
KEY_SIGNS = tuple(sign for kind in _KINDS_OF_KEY for sign in (f"{kind}key", f"key{kind}"))
"""Each such name has one of these two kinds of sign, once it is in lower case with no separators."""


def is_secret(name: str, value: Any) -> bool:
    """A switch, a path, a small number or a reference to another variable is no secret, whatever it is called."""
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not is_secret_name(name):
        return False
    if isinstance(value, str):
        return not _SWITCH_OR_REFERENCE.fullmatch(value) and not _PATH.fullmatch(value)
    return len(str(value)) >= _FEWEST_DIGITS


def is_an_address(name: str, value: str) -> bool:
    """Whether the name says so, and the value has only plain words: no login, and no token as a webhook's URL has."""
    words = _words(name)
    if not words or words[-1] not in _SAYS_WHERE or "hook" in name.lower() or any(map(is_secret_name, words)):
        return False
    return all(_PLAIN_WORD.fullmatch(word) for word in re.split(r"[-_./:,]", value.strip().removeprefix("git@")))


def _words(name: str) -> list[str]:
    without_domain = re.sub(r"^.*\.\w+/", "", name)
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", without_domain)]


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    if "agent-inject-" in name:  # Vault's annotations hold paths and templates.
        return False
    words = _words(name)
    for index, (word, following) in enumerate(pairwise([*words, ""])):
        before, after = words[:index], words[index + 1 :]
        if word.endswith(KEY_SIGNS) or word + following in KEY_SIGNS:
            describes = {*_DESCRIBES, "id"} - {following}
            is_meant = describes.isdisjoint(after) and "existing" not in before
        elif _PASSWORD.fullmatch(word):
            is_meant = _DESCRIBES.isdisjoint(after) and following not in ("key", "secret", "id")
        elif _SECRET.fullmatch(word):
            is_meant = _DESCRIBES.isdisjoint(after) and _NAMES_A_SECRET.isdisjoint(before)
        else:
            continue
        if is_meant:
            return True
    return False
