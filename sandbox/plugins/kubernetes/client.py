"""As much of a Kubernetes client as server-side apply needs."""

import base64
import json
import subprocess
import tempfile
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import requests

from sandbox.errors import SandboxError
from sandbox.plugins.properties import Properties

_TIMEOUT_SECONDS = 60


class Client:
    """Talks to the cluster of a kubeconfig, which must be the sandbox's own API server."""

    def __init__(self, kubeconfig: Mapping[str, Any], context: str | None, endpoint: str) -> None:
        chosen = _named(kubeconfig, "context", context or kubeconfig.get("current-context"))
        cluster, user = _named(kubeconfig, "cluster", chosen["cluster"]), _named(kubeconfig, "user", chosen["user"])
        if cluster["server"] != endpoint:
            raise SandboxError(f"The kubeconfig names {cluster['server']}, but the sandbox talks only to {endpoint}.")
        self._endpoint = endpoint
        self._authority = tempfile.NamedTemporaryFile(dir=".", suffix=".crt")  # noqa: SIM115 - lives as long as self
        self._authority.write(base64.b64decode(cluster["certificate-authority-data"]))
        self._authority.flush()
        self._token = user.get("token") or _token_from(user["exec"])

    def locate(self, manifest: Properties, default_namespace: str) -> str | None:
        """The object's path, or None when its kind is a custom resource that the server does not have."""
        version, kind, metadata = manifest["apiVersion"], manifest["kind"], manifest["metadata"]
        group = version.rpartition("/")[0]
        root = f"/apis/{version}" if group else f"/api/{version}"
        for served in (self.get(root) or {}).get("resources", []):
            if served["kind"] == kind and "/" not in served["name"]:
                scope = f"/namespaces/{metadata.get('namespace') or default_namespace}" if served["namespaced"] else ""
                return f"{root}{scope}/{served['name']}/{quote(metadata['name'], safe='')}"
        built_in = {entry["name"] for entry in (self.get("/apis") or {})["groups"]}
        if not group or group in built_in:
            raise SandboxError(f"The API server has no kind {kind} in {version}.")
        return None

    def get(self, path: str) -> Properties | None:
        response = self._request("GET", path)
        return None if response.status_code == requests.codes.not_found else _body(response)

    def apply(self, path: str, manifest: Properties, *, manager: str, force: bool) -> Properties:
        options = {"fieldManager": manager, "fieldValidation": "Strict", "force": str(force).lower()}
        return _body(self._request("PATCH", path, params=options, data=json.dumps(manifest)))

    def delete(self, path: str) -> None:
        response = self._request("DELETE", path)
        if response.status_code == requests.codes.not_found:
            return
        deleted = _body(response)
        if deleted.get("kind") == "Namespace":  # no controller runs that would finish the deletion
            _body(self._request("PUT", f"{path}/finalize", data=json.dumps(deleted | {"spec": {"finalizers": []}})))

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/apply-patch+yaml" if method == "PATCH" else "application/json",
        }
        url, authority = self._endpoint + path, self._authority.name
        try:
            return requests.request(method, url, headers=headers, verify=authority, timeout=_TIMEOUT_SECONDS, **options)
        except requests.RequestException as error:
            raise SandboxError(f"The Kubernetes API server is unreachable: {error}") from error


def _named(kubeconfig: Mapping[str, Any], section: str, name: str | None) -> Any:
    for entry in kubeconfig.get(f"{section}s") or []:
        if entry["name"] == name:
            return entry[section]
    raise SandboxError(f"The kubeconfig has no {section} named {name!r}.")


def _token_from(command: Mapping[str, Any]) -> str:
    if command["command"] != "aws":
        raise SandboxError(f"The kubeconfig runs {command['command']!r}, but the sandbox runs only aws eks get-token.")
    done = subprocess.run(["aws", *command.get("args", [])], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SandboxError(f"The kubeconfig's credential command failed: {done.stderr}")
    return str(json.loads(done.stdout)["status"]["token"])


def _body(response: requests.Response) -> Properties:
    body: Properties = response.json()
    if not response.ok:
        raise SandboxError(f"The Kubernetes API server refused the request: {body.get('message')}")
    return body
