"""The user's login for a registry, from the places where Docker, Podman and crane look for it."""

import binascii
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from msgspec import Struct

from render.errors import RenderError
from render.fields import Map, mapping, string
from render.system.files import read_text

_DOCKER_HUB = "https://index.docker.io/v1/"


class Login(Struct, frozen=True):
    username: str = ""
    password: str = ""
    identity_token: str = ""
    """To be exchanged at the registry's token service."""
    registry_token: str = ""
    """To be sent as it is."""

    def __bool__(self) -> bool:
        return bool(self.password or self.identity_token or self.registry_token)


class Logins:
    def __init__(self) -> None:
        self._file = _config_file()
        self._config = _parsed(read_text(self._file), str(self._file)) if self._file else {}
        self._environment = _parsed(os.environ.get("DOCKER_AUTH_CONFIG", ""), "DOCKER_AUTH_CONFIG")

    def for_repository(self, host: str, path: str) -> Login:
        """One for the repository itself wins over the registry's."""
        return self._stored(f"{host}/{path}")

    def for_registry(self, host: str) -> Login:
        key = _DOCKER_HUB if host == "docker.io" else host
        if given := _login_of(_entry(self._environment, key), "DOCKER_AUTH_CONFIG"):
            return given
        helpers = mapping(self._config, "credhelpers")
        helper = string(helpers, key) if key in helpers else string(self._config, "credsstore")
        return _from_helper(helper, key) if helper else self._stored(key)

    def _stored(self, key: str) -> Login:
        return _login_of(_entry(self._config, key), str(self._file))


def _config_file() -> Path | None:
    environment, home = os.environ, Path.home()
    candidates = [
        Path(environment.get("DOCKER_CONFIG") or home / ".docker", "config.json"),
        Path(environment.get("REGISTRY_AUTH_FILE", "")),
        Path(environment.get("XDG_RUNTIME_DIR") or os.devnull, "containers/auth.json"),
        Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "containers/auth.json"),
    ]
    return next(filter(os.path.isfile, candidates), None)


def _parsed(text: str, name: str) -> Map:
    try:
        return _in_lower_case(json.loads(text)) if text.strip() else {}
    except ValueError:  # Its text may quote a credential.
        raise RenderError(f"{name} is not valid JSON", "correct it, or log in again") from None


def _in_lower_case(fields: Any) -> Map:
    """Go reads the names of fields in any case."""
    return {key.lower(): value for key, value in mapping(fields).items()}


def _entry(config: Map, key: str) -> Map:
    """Older files write a registry as a URL."""
    entries = mapping(config, "auths")
    if key in entries:
        return _in_lower_case(entries[key])
    hosts = ("docker.io", "index.docker.io") if key == _DOCKER_HUB else (key,)
    for written, entry in entries.items():
        if written.split("://")[-1].partition("/")[0] in hosts:
            return _in_lower_case(entry)
    return {}


def _login_of(entry: Map, where: str) -> Login:
    username, password = string(entry, "username"), string(entry, "password")
    if encoded := string(entry, "auth"):
        try:
            username, _, password = binascii.a2b_base64(encoded + "==").decode().partition(":")
        except ValueError:
            raise RenderError(f"a login in {where} is not in base64", "log in again") from None
    return Login(username, password.strip("\0"), string(entry, "identitytoken"), string(entry, "registrytoken"))


def _from_helper(helper: str, key: str) -> Login:
    program, fix = f"docker-credential-{helper}", "check that it is on PATH, and that you are logged in"
    try:
        done = subprocess.run([program, "get"], input=key.encode(), capture_output=True)
    except (OSError, ValueError):
        raise RenderError(f"cannot run {program}, which Docker's config names", fix) from None
    if done.returncode and b"credentials not found" in done.stdout:
        return Login()
    if done.returncode:  # What it says may quote a credential.
        raise RenderError(f"{program} gives no login for {key}", fix)
    answer = _parsed(done.stdout.decode(errors="replace"), f"the answer of {program}")
    username, secret = string(answer, "username"), string(answer, "secret")
    return Login(identity_token=secret) if username == "<token>" else Login(username, secret)
