"""The only way from the reader to the Kubernetes API. It only lists, in pages, and notes what fails."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import urllib3
from kubernetes import client, config

from ..values import Notes, Value
from .kubeconfig import Settings

_load: Callable[..., None] = config.load_kube_config_from_dict  # which has no annotations
_PAGE = 250
_TIMEOUTS = (5, 60)  # seconds to connect, and to read

# By the name that RBAC knows: the client's class and method.
RESOURCES = {
    "apiservices": ("ApiregistrationV1Api", "list_api_service"),
    "configmaps": ("CoreV1Api", "list_namespaced_config_map"),
    "customresourcedefinitions": ("ApiextensionsV1Api", "list_custom_resource_definition"),
    "daemonsets": ("AppsV1Api", "list_daemon_set_for_all_namespaces"),
    "deployments": ("AppsV1Api", "list_deployment_for_all_namespaces"),
    "endpointslices": ("DiscoveryV1Api", "list_namespaced_endpoint_slice"),
    "mutatingwebhookconfigurations": ("AdmissionregistrationV1Api", "list_mutating_webhook_configuration"),
    "nodes": ("CoreV1Api", "list_node"),
    "pods": ("CoreV1Api", "list_namespaced_pod"),
    "serviceaccounts": ("CoreV1Api", "list_service_account_for_all_namespaces"),
    "services": ("CoreV1Api", "list_service_for_all_namespaces"),
    "statefulsets": ("AppsV1Api", "list_stateful_set_for_all_namespaces"),
    "validatingwebhookconfigurations": ("AdmissionregistrationV1Api", "list_validating_webhook_configuration"),
}


class UnreachableError(Exception):
    """Nothing can be read. The message says why."""


class Api:
    def __init__(self, kubeconfig: Settings) -> None:
        configuration = client.Configuration()
        try:
            with _logged_errors() as errors:  # the loader only logs a failed sign-in, and goes on as nobody
                _load(kubeconfig, client_configuration=configuration, persist_config=False)
            configuration.retries = urllib3.Retry(
                total=4, connect=1, read=1, other=0, backoff_factor=0.5, status_forcelist=(429,)
            )
            self._client = client.ApiClient(configuration)
        except Exception as error:  # it raises whatever its parsers do
            raise UnreachableError(f"the kubeconfig's context cannot be used ({_one_line(error)})") from None
        if errors:
            raise UnreachableError(f"the kubeconfig's sign-in command failed ({_one_line(errors[0])})")
        self.failures: dict[str, str] = {}

    def list(self, resource: str, keep: Callable[[Value], Value] | None = None, **options: str) -> list[Value] | None:
        """None if it failed, with the reason in `failures`. `keep` cuts large objects down as their pages arrive."""
        group, method = RESOURCES[resource]
        ask, found = getattr(getattr(client, group)(self._client), method), []
        while True:
            try:
                page = _page(ask(limit=_PAGE, _preload_content=False, _request_timeout=_TIMEOUTS, **options))
            except client.ApiException as error:
                if error.status in (0, 401):
                    reason = "refused the kubeconfig's credentials" if error.status else f"failed ({error.reason})"
                    raise UnreachableError(f"the Kubernetes API {_one_line(reason)}") from None
                denied = f'missing Kubernetes permission "list {resource}"'
                self.failures[resource] = denied if error.status == 403 else f"HTTP status {error.status}"
                return None
            except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                cause = getattr(error, "reason", None) or error
                raise UnreachableError(f"the Kubernetes API is unreachable ({_one_line(cause)})") from None
            found += [keep(item) if keep else item for item in page["items"]]
            if not (token := page["metadata"]["continue"].text()):
                return found
            options["_continue"] = token


def _page(response: Any) -> Value:
    """Plain JSON, because the client's models are slow and refuse objects that the server accepts."""
    if response.status != 200:
        raise client.ApiException(response.status, response.reason)
    return Value(json.loads(response.data), Notes())


def _one_line(text: object) -> str:
    return " ".join(str(text).split()).rstrip(".")


@contextmanager
def _logged_errors() -> Iterator[list[str]]:
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    root, collector = logging.getLogger(), Collector(logging.ERROR)
    root.addHandler(collector)
    try:
        yield messages
    finally:
        root.removeHandler(collector)
