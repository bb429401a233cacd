"""A container's flags and environment variables: what each says, and where to rewrite it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from render.fields import FieldPath, Map, dig, ensure_list, mapping, maps, numbered, sequence, string
from render.kube.placeholders import assume_defaults
from render.yamlio.scalars import as_text

POD_IP = "$(POD_IP)"
"""What every variable that holds the pod's or the node's address reads as."""

ConfigMaps = Callable[[str], Map]
"""The data of the ConfigMap with a given name, if the input has it."""

_FLAG = re.compile(r"(--?[A-Za-z][\w.-]*)(=|$)")
_FLAG_IN_SCRIPT = re.compile(r"""(?<![^\s"'])(--?[A-Za-z][\w.-]*)(?:(?:=|[ \t]+(?!-))["']?([^\s"';&|\\]*))?""")
_VARIABLE = re.compile(r"\$\((\w+)\)|\$\{(\w+)\}|\$(\w+)")
_SHELLS = frozenset({"sh", "bash", "ash", "dash", "zsh"})
_LAUNCHERS = frozenset({"dumb-init", "tini", "catatonit", "env", "go-runner"})


class Option(Struct):
    name: str
    """As written: `--metrics-addr`, or `METRICS_ADDR`."""
    key: str
    """In one spelling for flags and variables alike: `metrics-addr`."""
    value: str | None
    """With variables and placeholders filled in. None where the files do not show it."""
    path: FieldPath
    """The word or entry that holds the value, within the container."""
    span: tuple[int, int] | None = None
    """Where the value stands in that word. None for a variable; empty for a flag with no value."""

    @property
    def is_flag(self) -> bool:
        return self.span is not None

    @property
    def is_true(self) -> bool:
        return (self.value or "").lower() in ("true", "t", "1")

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """`--metricsPort`, `--metrics.port` and `METRICS_PORT` are all `metrics-port`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[._]", "-", name.lstrip("-")).lower()


def read(container: Map, config_maps: ConfigMaps) -> list[Option]:
    """Variables, then flags: the order in which one overrides another."""
    variables = {option.name: option for option in _variables(container, config_maps)}
    flags = list(_flags(container))
    for option in (*variables.values(), *flags):
        if option.value and "$" in option.value and option.value != POD_IP:
            option.value = _expand(option.value, variables)
    return [*variables.values(), *flags]


def _expand(text: str, variables: dict[str, Option]) -> str:
    def lookup(found: re.Match[str]) -> str:
        variable = variables.get(found[1] or found[2] or found[3])
        known = variable and variable.value is not None and len(variable.value) < 256
        return variable.value or "" if variable and known else found[0]

    return _VARIABLE.sub(lookup, assume_defaults(text))


def _variables(container: Map, config_maps: ConfigMaps) -> Iterator[Option]:
    for source in maps(container, "envFrom"):
        for key, value in config_maps(string(source, "configMapRef", "name")).items():
            name = string(source, "prefix") + key
            yield Option(name, normalise(name), as_text(value), ("envFrom",))
    for index, entry in numbered(container, "env"):
        value = entry.get("value", "")
        if source := mapping(entry, "valueFrom"):
            from_map = mapping(source, "configMapKeyRef")
            value = config_maps(string(from_map, "name")).get(string(from_map, "key")) if from_map else None
            if "fieldRef" in source and string(source, "fieldRef", "fieldPath") in ("status.podIP", "status.hostIP"):
                value = POD_IP
        name = string(entry, "name")
        yield Option(name, normalise(name), None if value is None else str(as_text(value)), ("env", index))


class Word(NamedTuple):
    path: FieldPath
    text: str


def words(container: Map) -> list[Word]:
    return [
        Word((field, index), word if type(word) is str else str(as_text(word)))
        for field in ("command", "args")
        for index, word in enumerate(sequence(container, field))
    ]


def script_index(line: list[Word]) -> int | None:
    """Which word is the script, in a command such as `sh -c SCRIPT`."""
    in_shell = False
    for index, (_, word) in enumerate(line[:-1]):
        if in_shell and re.fullmatch(r"-[a-z]*c[a-z]*", word):
            return index + 1
        in_shell = in_shell or word.rpartition("/")[2] in _SHELLS
    return None


def program_index(line: list[Word]) -> int:
    """Which word is the program, after any launcher such as `tini --` and its options."""
    if not line or line[0].text.rpartition("/")[2] not in _LAUNCHERS:
        return 0
    return next((index for index, (_, word) in enumerate(line) if index and not re.match(r"-|\w+=", word)), 0)


def _flags(container: Map) -> Iterator[Option]:
    line = words(container)
    script = script_index(line)
    for index, (path, word) in enumerate(line):
        flag = _FLAG.match(word)
        if flag and index + 1 != script:
            name = flag[1]
            if flag[2]:
                yield Option(name, normalise(name), word[flag.end() :], path, (flag.end(), len(word)))
            elif index + 1 < len(line) and not line[index + 1].text.startswith("-"):
                next_path, value = line[index + 1]
                yield Option(name, normalise(name), value, next_path, (0, len(value)))
            else:
                yield Option(name, normalise(name), "true", path, (len(word), len(word)))
        elif index == script:
            for found in _FLAG_IN_SCRIPT.finditer(word):
                bare = found[2] is None
                span = (found.end(), found.end()) if bare else found.span(2)
                yield Option(found[1], normalise(found[1]), "true" if bare else found[2], path, span)


def rewrite(container: Map, option: Option, value: str) -> None:
    """Give an option a new value, where and how it is written. The container's other options go stale."""
    if option.span is None:
        if option.path == ("envFrom",):
            container["env"] = [*sequence(container, "env"), {"name": option.name, "value": value}]
        else:
            entry = mapping(container, *option.path)
            entry.pop("valueFrom", None)
            entry["value"] = value
        return
    holder: Any = dig(container, *option.path[:-1])
    word, (start, end) = as_text(holder[option.path[-1]]), option.span
    if start == end and word[:start].endswith(option.name):
        value = "=" + value
    holder[option.path[-1]] = word[:start] + value + word[end:]


def is_indirect(container: Map, option: Option) -> bool:
    """Whether an option's value comes from a variable, a placeholder or a ConfigMap."""
    written = dig(container, *option.path)
    if option.span is None:
        return not isinstance(written, dict) or "valueFrom" in written or "$" in as_text(written.get("value"))
    return "$" in as_text(written)[slice(*option.span)]


class Setting(NamedTuple):
    """A value for a flag, or for a variable if the name has no dash."""

    name: str
    value: str | None
    """None for a flag that takes none."""
    occurrence: int | None = None
    """For a flag that may be repeated, which one is meant. None for all."""
    command: str | None = None
    """The subcommand that takes the flag. Empty if the program has none; None if that is not known."""

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


def named(container: Map, name: str) -> list[Option]:
    """The flags or variables of this name that the container itself spells out."""
    if name.startswith("-"):
        return [each for each in _flags(container) if each.key == normalise(name)]
    return [each for each in _variables(container, lambda name: {}) if each.name == name]


def takes_flags(container: Map) -> bool:
    """Whether words added to `args` reach the program. After a shell script they do not, unless it passes them on."""
    line = words(container)
    script = script_index(line)
    return script is None or "$@" in line[script].text


def _place_for(container: Map, setting: Setting) -> FieldPath | None:
    """The word before which a new flag must go, since Go's parser stops at the first that is no flag. None for last.

    `--a b` may be a switch and an operand. But `b` may be a subcommand too, unless the program's is known.
    """
    line = words(container)
    if script_index(line) is not None:
        return None
    texts = [word.text.rpartition("/")[2] if index == 0 else word.text for index, word in enumerate(line)]
    start = texts.index(setting.command) if setting.command and setting.command in texts else program_index(line)
    for index in range(start, len(line)):
        word, following = texts[index], "".join(texts[index + 1 : index + 2]) or "-"
        if word == "--" and "".join(texts[index + 1 : index + 2]).rpartition("/")[2] != setting.command:
            return line[index].path
        may_stop = not following.startswith("-") if setting.command is not None else following in ("true", "false")
        is_before_the_command = setting.command and any(each.endswith(setting.command) for each in texts[index + 1 :])
        if word.startswith("-") and may_stop and not is_before_the_command:
            return line[index].path
    return None


def apply(container: Map, setting: Setting) -> bool:
    """Rewrite an option where it stands, or else add it. Returns whether that changed anything."""
    found, wanted = named(container, setting.name), "true" if setting.value is None else setting.value
    if not found:
        if setting.is_flag and (place := _place_for(container, setting)):
            field, index = place
            container[str(field)].insert(index, str(setting))
        elif setting.is_flag:
            ensure_list(container, "args").append(str(setting))
        else:
            ensure_list(container, "env").append({"name": setting.name, "value": wanted})
        return True
    if setting.occurrence is not None:
        found = [found[setting.occurrence]]
    # A placeholder whose default is right could still be set to something else.
    stale = [each for each in found if each.value != wanted or is_indirect(container, each)]
    for each in reversed(stale):
        rewrite(container, each, wanted)
    return bool(stale)
