"""Finding out whether a chart calls a function whose result changes from run to run, such as `randAlpha` or `now`.

Most charts that name one do so in a branch that is seldom taken. In a copy of the chart, each such call becomes `fail`.
If helm can render the copy, no call was reached, and the output is the chart's own.
"""

import io
import re
import shutil
import tarfile
from collections.abc import Mapping
from pathlib import Path

UTC = "UTC"
_IGNORES_THE_ZONE = r"unixEpoch|[dD]ateInZone|date_in_zone|\.UTC\b|\.Unix\b"
_VARYING = r"(?<![\w.$])(?:rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|now|ago|htpasswd|bcrypt|encryptAES|shuffle)\b"
_NOT_CODE = r""""(?:\\.|[^"\\\n])*+"|`[^`]*+`|'(?:\\.|[^'\\\n])*+'|/\*.*?\*/"""
_ACTION = rf"""(?s)\{{\{{(?:[^"`'/}}]++|{_NOT_CODE}|(?!\}}\}}).)*+\}}\}}"""
_TEMPLATE = r"(?:charts/[^/]+/)*templates/.*"


def varying_functions(text: str) -> set[str]:
    """Those that a text may call. `UTC` stands for any way to write a time that ignores the local zone."""
    actions = " ".join(re.findall(_ACTION, text)) if "{{" in text else ""
    # A string that holds an action may be given to `tpl`.
    code = re.sub(f"(?s){_NOT_CODE}", lambda found: found[0] if "{{" in found[0] else " ", actions)
    found = set(re.findall(_VARYING, code))
    return found | {UTC} if "now" in found and re.search(_IGNORES_THE_ZONE, actions) else found


def rigged(files: Mapping[str, str]) -> dict[str, str] | None:
    """New text for some files that have such calls. None if a call would remain, as in the chart's values."""

    def without_calls(action: re.Match[str]) -> str:
        return re.sub(f"(?s)({_NOT_CODE})|{_VARYING}", lambda found: found[1] or "fail", action[0])

    changed = {name: re.sub(_ACTION, without_calls, text) for name, text in files.items()}
    is_complete = all(re.fullmatch(_TEMPLATE, name) and not varying_functions(text) for name, text in changed.items())
    return changed if is_complete else None


def copy(chart: Path, changed: Mapping[str, str], to: Path) -> Path:
    """Of a folder or an archive, with some files changed."""
    if chart.is_dir():
        shutil.copytree(chart, to, ignore=shutil.ignore_patterns(".git"), copy_function=shutil.copyfile)
        for name, text in changed.items():
            (to / name).write_bytes(text.encode(errors="surrogateescape"))
        return to
    with tarfile.open(chart) as old, tarfile.open(to, "w:gz", compresslevel=1) as new:
        for member in old:
            name = path_in_chart(member.name)
            if name in changed:
                data = changed[name].encode(errors="surrogateescape")
                member.size = len(data)
                new.addfile(member, io.BytesIO(data))
            else:
                new.addfile(member, old.extractfile(member) if member.isfile() else None)
    return to


def path_in_chart(name_in_archive: str) -> str:
    return name_in_archive.removeprefix("./").partition("/")[2]
