"""The API server. Only this module imports the Kubernetes client, which knows every way that a kubeconfig logs in."""

import json
import logging
import os
import ssl
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
import yaml
from kubernetes import config
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject

from render.errors import RenderError
from render.fields import Map, dig, mapping, maps, string, strings
from render.system.files import read_text
from render.version import __version__

MOST_IN_FLIGHT = 64
USER_AGENT = f"manifest-render/{__version__}"
_PAGE = 500
_LIST_SECONDS = 60
_RETRY = urllib3.Retry(3, connect=0, read=1, redirect=False, status_forcelist=(429, 503), backoff_factor=0.5)
_ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json"


class Denied(RenderError):
    """The account may not list something."""


class Cluster:
    """Threads may share one."""

    def __init__(self, settings: Any, name: str, namespace: str, user: Map) -> None:
        self.name = name
        """The context's; or, in a pod, the server's address."""
        self.namespace = namespace
        """The context's, or the pod's."""
        settings.connection_pool_maxsize = MOST_IN_FLIGHT
        self._settings, self._pool = settings, RESTClientObject(settings).pool_manager
        self._pool.connection_pool_kw.update(
            ssl_context=_tls_of(settings), ca_certs=None, cert_file=None, key_file=None
        )
        self._login_lock = threading.Lock()
        self._acting_as = [("Impersonate-User", string(user, "as"))] if user.get("as") else []
        self._acting_as += (("Impersonate-Group", group) for group in strings(user, "as-groups"))

    def url(self, path: str) -> str:
        return str(self._settings.host).rstrip("/") + path

    def get(self, path: str, accept: str, seconds: float, retries: Any = False) -> urllib3.BaseHTTPResponse:
        """The body is not read yet."""
        with self._login_lock:  # A token that has expired is renewed here, and only once.
            login = {
                each["key"]: each["value"].strip() for each in self._settings.auth_settings().values() if each["value"]
            }
        headers = urllib3.HTTPHeaderDict(
            [("Accept", accept), ("User-Agent", USER_AGENT), *login.items(), *self._acting_as]
        )
        response: urllib3.BaseHTTPResponse = self._pool.request(
            "GET",
            self.url(path),
            headers=headers,
            timeout=seconds,
            retries=retries,
            redirect=False,
            preload_content=False,
        )
        return response

    def each(
        self, version: str, plural: str, namespace: str, only_metadata: bool = False, **query: str
    ) -> Iterator[Map]:
        """The objects of a namespace, or of all, page by page. None if the cluster does not have their kind."""
        place = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
        path = f"/{'apis' if '/' in version else 'api'}/{version}{place}/{plural}"
        while True:
            page = self._page(f"{path}?{urlencode({**query, 'limit': _PAGE})}", plural, only_metadata)
            yield from maps(page, "items")
            query["continue"] = string(page, "metadata", "continue")
            if not query["continue"]:
                return

    def _page(self, path: str, plural: str, only_metadata: bool) -> Any:
        try:
            response = self.get(path, _ONLY_METADATA if only_metadata else "application/json", _LIST_SECONDS, _RETRY)
            if response.status == 200:
                return json.loads(response.data)
            response.drain_conn()
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            cause = "its certificate is not trusted" if is_untrusted else "it does not answer"
            raise RenderError(
                f"cannot ask the API server of {self.name}: {cause}", "check that `kubectl get pods` works"
            ) from None
        if response.status == 403:
            raise Denied(f"this account may not list {plural}", "grant it `list` on them")
        if response.status == 404 and plural != "pods":
            return {}
        fix = "log in again" if response.status == 401 else "try again"
        raise RenderError(f"the API server of {self.name} answers {response.status} to a list of {plural}", fix)


@contextmanager
def connect(context: str) -> Iterator[Cluster]:
    """By the kubeconfig, as kubectl does; with none, by the pod's own account."""
    paths = os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        if found := list(filter(os.path.isfile, paths.split(os.pathsep))):
            yield _from_kubeconfig(found, context)
        elif "KUBERNETES_SERVICE_HOST" in os.environ and not context:
            yield _from_the_pod()
        else:
            raise RenderError(f"there is no kubeconfig at {paths}", "name one in KUBECONFIG")


def _from_kubeconfig(paths: list[str], context: str) -> Cluster:
    shown, fix = os.pathsep.join(paths), "check that `kubectl get pods` works"
    try:
        # For kubectl an empty file is no fault, and the first `current-context` wins. The client differs in both.
        contents = {path: data for path in paths if (data := yaml.safe_load(read_text(path)))}
        chosen = context or next(filter(None, (string(each, "current-context") for each in contents.values())), "")
        contexts = [each for data in contents.values() for each in maps(data, "contexts") if each.get("name") == chosen]
        if not contexts:
            cause = f"has no context `{chosen}`" if chosen else "is not complete"
            raise RenderError(f"the kubeconfig {shown} {cause}", "see `kubectl config get-contexts`")
        users = (each for data in contents.values() for each in maps(data, "users"))
        user = next(
            (mapping(each, "user") for each in users if each.get("name") == dig(contexts, 0, "context", "user")), {}
        )
        # The client writes a kubeconfig's keys to files. They are gone again before anything is asked.
        with TemporaryDirectory() as keys, _without_logging():
            settings = Configuration()
            merged = config.kube_config.KubeConfigMerger(os.pathsep.join(contents)).config
            config.kube_config.KubeConfigLoader(
                merged, chosen, config_base_path=None, temp_file_path=keys
            ).load_and_set(settings)
            if "exec" in user and not (settings.api_key or settings.cert_file):
                raise RenderError(f"cannot log in to {chosen}: {string(user, 'exec', 'command')} failed", fix)
            return Cluster(settings, chosen, string(contexts, 0, "context", "namespace") or "default", user)
    except (config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError, KeyError):  # They may quote a key.
        raise RenderError(f"cannot read the kubeconfig {shown}", fix) from None


@contextmanager
def _without_logging() -> Iterator[None]:
    """The client logs a failed login to the root logger, and goes on."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


def _tls_of(settings: Any) -> ssl.SSLContext:
    context = urllib3.util.create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED if settings.verify_ssl else ssl.CERT_NONE)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Older clusters' CAs lack extensions that it demands.
    if settings.ssl_ca_cert:
        context.load_verify_locations(settings.ssl_ca_cert)
    else:
        context.load_default_certs()
    if settings.cert_file:
        context.load_cert_chain(settings.cert_file, settings.key_file)
    return context


def _from_the_pod() -> Cluster:
    settings = Configuration()
    try:
        config.load_incluster_config(settings)
    except config.ConfigException:
        raise RenderError("this pod has no token", "set `automountServiceAccountToken: true`") from None
    namespace = Path(settings.ssl_ca_cert).with_name("namespace").read_text().strip()
    return Cluster(settings, settings.host, namespace, {})
