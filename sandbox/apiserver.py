"""A real Kubernetes API server and its etcd, on loopback. It has no controllers and no nodes."""

import base64
import datetime
import ipaddress
import socket
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import requests
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sandbox import tools
from sandbox.environment import KUBERNETES_TOKEN
from sandbox.processes import STARTUP_SECONDS, Service


class ApiServer:
    def __init__(self, folder: Path, start: Callable[[str, Sequence[str | Path]], Service]) -> None:
        folder.mkdir()
        self._certificate, key, tokens = folder / "server.crt", folder / "server.key", folder / "tokens.csv"
        _write_certificate(self._certificate, key)
        tokens.write_text(f"{KUBERNETES_TOKEN},admin,admin,system:masters\n")
        port, etcd_port, peer_port = _free_ports(3)
        self.url = f"https://127.0.0.1:{port}"
        self.authority = base64.b64encode(self._certificate.read_bytes()).decode()

        programs = tools.KUBERNETES.install() / "bin"
        etcd_url, peer_url = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
        etcd_options = [
            f"--data-dir={folder / 'etcd'}",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            "--unsafe-no-fsync",
        ]
        server_options = [
            f"--etcd-servers={etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={port}",
            "--endpoint-reconciler-type=none",  # the default one refuses a loopback address
            "--service-cluster-ip-range=172.20.0.0/16",
            f"--tls-cert-file={self._certificate}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={self.url}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--allow-privileged",
            # Webhooks have no pods to answer them, and no controller makes the default service accounts.
            "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount",
        ]
        self._services = [
            start("etcd", [programs / "etcd", *etcd_options]),
            start("kube-apiserver", [programs / "kube-apiserver", *server_options]),
        ]

    def write_kubeconfig(self, path: Path) -> None:
        cluster = {"server": self.url, "certificate-authority-data": self.authority}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": KUBERNETES_TOKEN}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "admin"}}],
            "current-context": "sandbox",
        }
        path.write_text(yaml.safe_dump(kubeconfig))

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + STARTUP_SECONDS
        while not (self._answers("/readyz") and self._answers("/api/v1/namespaces/kube-system")):
            for service in self._services:
                if not service.running:
                    raise service.failure()
            if time.monotonic() > deadline:
                raise self._services[-1].failure()
            time.sleep(0.2)

    def _answers(self, path: str) -> bool:
        with requests.Session() as session:
            session.trust_env = False
            session.headers["Authorization"] = f"Bearer {KUBERNETES_TOKEN}"
            try:
                return session.get(self.url + path, verify=str(self._certificate), timeout=5).ok
            except requests.RequestException:
                return False


def _free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def _write_certificate(certificate_path: Path, key_path: Path) -> None:
    """Writes a certificate for 127.0.0.1 that is its own authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "sandbox")])
    now = datetime.datetime.now(datetime.timezone.utc)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=30))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate_path.write_bytes(certificate.public_bytes(pem))
    key_path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )
