"""Secrets that are known by their form, inside a longer text: keys, logins in URLs, and `password: VALUE`."""

import binascii
import re
from collections.abc import Callable
from contextlib import suppress

from render.kube import ignition
from render.secrets import names

MASKED = "<masked>"

# Each is cut out whole.
_KEYS = (
    # A private key, to its end; or to the text's, unless a script merely quotes the first line.
    r"""-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.{0,20000}?-----END [A-Z ]*-----|(?!["']).*)""",
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*",  # `-----BEGIN`, in base64.
)
# In each, the group `value` is the secret. With a group `name`, it is one only if that name says so.
_QUOTED = r"""(?P<quote>["'])(?P<value>(?:\\.|(?!(?P=quote))[^\\\n])*)(?P=quote)"""
_NAME = r"(?P<name>[A-Za-z_][\w.-]{0,79})"
_LIKELY_NAME = rf"(?=[\w.-]{{0,79}}(?i:{'|'.join(names.SIGNS)}|key)){_NAME}"
_NO_KEY = r"(?!.*:(?: |$)|[-#] )\S.*"
_SETTINGS = (
    rf"(?s)\A--?{_NAME}=(?P<value>[^\n]*)\Z",  # One argument.
    rf"""\bname["']?: *["']?{_NAME}["']?,?\s+["']?value["']?: *(?P<value>[^\n]*[^\s,}}])""",  # A variable.
    rf"""(?<![\w.])["']?{_NAME}["']? *(?::|=>?) *{_QUOTED}""",
    rf"""(?m)^[ \t#]*(?:- +|export +)?["']?{_NAME}["']?(?:: +| += +)(?P<value>[^\s"'|>][^\n]*)""",
    rf"""(?m)^[ \t]*(?:export +)?{_NAME}=(?P<value>[^\s"'][^\s]*)$""",
    rf"""(?<![\w.]){_NAME}=(?P<value>[^\s"'&;=~][^\s"'&;]*)""",
    rf"""[{{,] *{_NAME}: +(?P<value>[^\s"',}}]+)(?= *[,}}])""",
    rf"""(?<!\S)--{_NAME} +["']?(?P<value>[^\s"'\\|;&<>-][^\s"']*)""",
    rf"""(?m)^[ \t]*{_NAME}[ \t]+(?P<value>"[^"\n]+"|[^\s"=:{{(][^\s;]*);?[ \t]*$""",  # As in redis.conf.
    rf"(?P<name>PASSWORD|password) +{_QUOTED}",  # SQL.
    rf"<{_NAME}(?: [^<>]{{0,200}})?>(?P<value>[^<>\s][^<>]*)</",
    rf"""\b(?:name|key)=["']{_NAME}["']\s+value={_QUOTED}""",
    rf"<name>{_NAME}</name>\s*<value>(?P<value>[^<>]+)<",
    # In YAML, on the lines below its name: a block of text; or plain text or a list, with no keys in it.
    rf"(?m)^(?P<indent>[ -]*){_LIKELY_NAME}: +[|>][\d+-]* *\n *(?P<value>\S.*(?:\n(?P=indent) +\S.*)*)",
    rf"(?m)^[ -]*{_LIKELY_NAME}: *\n +(?P<value>{_NO_KEY})$",
    rf"(?m)^[ -]*{_LIKELY_NAME}: *\n *(?P<value>- {_NO_KEY}(?:\n *- {_NO_KEY})*)$",
)
_LOGINS = (
    ("://", r"://(?P<value>[\w-]{20,200})(?::x-oauth-basic|:)?@\w"),  # A token in the user's place.
    ("IDENTIFIED", rf"IDENTIFIED (?:WITH \w+ )?BY +{_QUOTED}"),
    ("://", r"""://[^\s:/@"']*:(?![0-9]+[/?])(?P<value>[^\s"']{1,200})@[\w$\[{]"""),
    ("@tcp(", r"\w:(?P<value>[^\s:]{1,200})@tcp\("),
    ("uthorization", r"""[Aa]uthorization["']? *[:=] *["']?(?:Basic|Bearer) (?P<value>[\w+/=.~-]+)"""),
    ("--from-literal", r"""--from-literal[= ]["']?[\w.-]+=(?P<value>["']?[^\s"'$]+)"""),
)
_IS_FILLED_IN_LATER = re.compile(r"""["']?(?:\$[({A-Z_]|\{\{|%[({s]|[\[{]$|\[\]|\{\}|null$|<masked>|[\w.]+\()""")

# Signs that a text is a file of credentials.
_CREDENTIALS = (
    r"""\\?"auths\\?"\s*:\s*\{\s*\\?"|\bauths:\s+\S+:\s""",  # A pull secret.
    r"""\\?"auth\\?"\s*:\s*\\?"[A-Za-z0-9+/]{12,}=*\\?["]""",  # One in the older .dockercfg form.
    r"""client-key-data\\?"?:\s*\\?["']?\w""",  # A kubeconfig.
    r"""\busers\\?"?:(?s:.{0,300}?)\buser\\?"?:(?s:.{0,300}?)\b(token|password)\\?"?: *\\?["']?\w""",
)
_BASE64 = re.compile(r"[A-Za-z0-9+/\n]{32,}={0,2}\n?")


def is_file_of_credentials(text: str) -> bool:
    has_sign = any(sign in text for sign in ("auth", "client-key-data", "users"))
    return has_sign and re.search("|".join(_CREDENTIALS), text) is not None


def without_keys(text: str) -> str:
    def cut(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("LS0t") and b"PRIVATE" not in binascii.a2b_base64(part[: min(len(part), 60) // 4 * 4]):
            return part
        return MASKED

    return re.sub("|".join(_KEYS), cut, text) if "-----BEGIN" in text or "LS0tLS1CRUdJTi" in text else text


def without_passwords(text: str, is_secret: Callable[[str, str], bool], cut_out: list[str]) -> str:
    """Each password that is taken out of the text is added to `cut_out`."""

    def cut(found: re.Match[str]) -> str:
        value, name = found["value"], found.groupdict().get("name")
        if _IS_FILLED_IN_LATER.match(value) or (name and not is_secret(name, value.strip("\"'"))):
            return found[0]
        cut_out.append(value.strip("\"'"))
        return (
            found.string[found.start() : found.start("value")] + MASKED + found.string[found.end("value") : found.end()]
        )

    for sign, pattern in _LOGINS:
        if sign in text:
            text = re.sub(pattern, cut, text)
    if has_secret_name(text) and any(separator in text for separator in ":= "):
        for pattern in _SETTINGS:
            text = re.sub(pattern, cut, text)
    return text


def has_secret_name(text: str) -> bool:
    """A quick look, which may well say yes in vain."""
    text = text.lower()
    if any(sign in text for sign in names.SIGNS):
        return True
    if "key" not in text:
        return False
    joined = text.replace("-", "").replace("_", "").replace(".", "")
    return any(sign in joined for sign in names.KEY_SIGNS)


def decoded(text: str) -> str | None:
    """The text inside a `data:` URL, or inside a long run of base64."""
    if text.startswith("data:") and (inner := ignition.decode(text)) is not None:
        return inner
    return from_base64(text) if _BASE64.fullmatch(text) else None


def from_base64(text: str) -> str | None:
    with suppress(ValueError):
        return ignition.as_text(binascii.a2b_base64(text))
    return None
