"""The config files that a container mounts from ConfigMaps, and the addresses that they give a port."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from render.fields import mapping, maps, numbered, string
from render.kube import config_files
from render.kube.config_files import ConfigValue
from render.kube.document import Document
from render.kube.options import POD_IP, Option, normalise, words
from render.wiring.binds import Bind, Meaning, address_in, role_of, scope_of
from render.wiring.containers import Container
from render.wiring.pods import Pod

if TYPE_CHECKING:
    from render.wiring.model import Wiring

# ${NAME}, ${env:NAME}, $(NAME), $NAME, and CoreDNS's {$NAME}.
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}|\$\((\w+)\)|\{\$(\w+)\}|\$(\w+)")


class FileSetting(NamedTuple):
    config_map: Document
    file: str
    value: ConfigValue
    mount: int
    """The index among the container's `volumeMounts`."""

    @property
    def names(self) -> list[str]:
        return [normalise(step) for step in self.value.path if not step.isdigit()]

    def __str__(self) -> str:
        return f"{'.'.join(self.value.path)} in {self.file}"


class FileBind(NamedTuple):
    bind: Bind
    host: FileSetting | None
    """The setting that holds the host, if one does."""


def config_maps_of(wiring: Wiring, pod: Pod, container: Container) -> Iterator[tuple[Document, list[str], int]]:
    """Each with the keys that the container sees, and the index of its mount."""
    volumes = {string(each, "name"): each for each in maps(pod.spec, "volumes")}
    for index, mount in numbered(container.data, "volumeMounts"):
        volume = volumes.get(string(mount, "name"), {})
        for source in (mapping(each, "configMap") for each in (volume, *maps(volume, "projected", "sources"))):
            if source and (found := wiring.find("ConfigMap", string(source, "name"), pod.namespace)):
                keys = {string(item, "path"): string(item, "key") for item in maps(source, "items")}
                keys = keys or {key: key for key in mapping(found.data, "data")}
                yield found, [key for path, key in keys.items() if string(mount, "subPath") in ("", path)], index


def settings_of(wiring: Wiring, pod: Pod, container: Container, mentioning: str) -> Iterator[FileSetting]:
    """Those of the files in which a pattern is found. Most files need not be parsed."""
    for config_map, keys, mount in config_maps_of(wiring, pod, container):
        for key in _in_use(config_map, keys, container):
            if re.search(mentioning, text := string(config_map.data, "data", key)):
                yield from (FileSetting(config_map, key, value, mount) for value in config_files.read(key, text))


def _in_use(config_map: Document, keys: list[str], container: Container) -> list[str]:
    """Where the command line names some of the files, the others count only if those may include them."""
    given = " ".join(
        [*(word.text for word in words(container.data)), *(each.value or "" for each in container.options)]
    )
    named = [key for key in keys if f"/{key}" in given]
    texts = " ".join(string(config_map.data, "data", key) for key in named)
    return (
        keys
        if not named or re.search(r"(?i)import|include", texts)
        else [key for key in keys if key in named or key in texts]
    )


def binds_of(wiring: Wiring, pod: Pod, app: Container, port: int) -> list[FileBind]:
    """By the same rule as for arguments: the name says that it is an address, and the value is the pod's own."""
    found = []
    siblings: dict[object, list[tuple[FileSetting, Meaning, Option]]] = defaultdict(list)
    for setting in settings_of(wiring, pod, app, str(port)):
        if not (role := role_of_setting(setting)):
            continue
        option = Option(
            str(setting), "-".join(setting.names[-2:]), filled(setting, app), ("volumeMounts", setting.mount)
        )
        address = address_in(option.value or "")
        if address and address.port == port and is_own(address.host):
            found.append(FileBind(Bind(role, *address, option, option), setting))
        elif not address:
            siblings[setting.config_map, setting.file, setting.value.path[:-1]].append((setting, role, option))
    for group in siblings.values():
        found += _paired(group, port)
    return found


def role_of_setting(setting: FileSetting) -> Meaning | None:
    names = setting.names
    if names[-1:] in (["prometheus"], ["metrics"]):  # As in a Corefile: `prometheus :9153`.
        return role_of("metrics-listen")
    return role_of("-".join(name for name in names[-2:] if name != "service"))  # As a section, it is the app itself.


def filled(setting: FileSetting, app: Container) -> str:
    def lookup(found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        return next((each.value for each in app.options if each.name == name and each.value is not None), found[0])

    return _VARIABLE.sub(lookup, setting.value.text)


def is_own(host: str) -> bool:
    return scope_of(host) in ("any", "loopback") or host == POD_IP


def _paired(group: list[tuple[FileSetting, Meaning, Option]], port: int) -> Iterator[FileBind]:
    """A port, and the host that stands beside it under a like name."""
    ports = [(role, option) for _, role, option in group if (option.value or "").isdigit()]
    hosts = [each for each in group if each[1].part == "address" and is_own((each[2].value or "").strip("[]"))]
    for role, option in ports:
        if option.value != str(port):
            continue
        partners = [each for each in hosts if each[1].purpose == role.purpose]
        for setting, host_role, host in partners:
            if len(hosts) < len(ports):  # The host may then serve the other ports too.
                host_role = replace(host_role, purpose="")
            yield FileBind(Bind(host_role, (host.value or "").strip("[]"), port, host, option), setting)
        if not partners and role.certain:
            yield FileBind(Bind(role, None, port, None, option), None)
