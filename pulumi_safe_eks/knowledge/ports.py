"""Port ranges, and the catalogue of pod ports that the control plane calls."""

from dataclasses import dataclass
from typing import Literal

IpFamily = Literal["ipv4", "ipv6"]
Protocol = Literal["tcp", "udp", "all"]

MAX_PORT = 65535
HTTPS = 443
DNS = 53
KUBELET = 10250


@dataclass(frozen=True, order=True)
class Ports:
    """An inclusive range of ports of one protocol, or all traffic."""

    protocol: Protocol
    first: int = 0
    last: int = MAX_PORT

    def covers(self, other: "Ports") -> bool:
        if self.protocol == "all":
            return True
        return self.protocol == other.protocol and self.first <= other.first and other.last <= self.last

    @property
    def span(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"

    def __str__(self) -> str:
        return "all traffic" if self.protocol == "all" else f"{self.protocol.upper()} {self.span}"


def tcp(first: int, last: int | None = None) -> Ports:
    return Ports("tcp", first, first if last is None else last)


def udp(first: int, last: int | None = None) -> Ports:
    return Ports("udp", first, first if last is None else last)


ALL_TRAFFIC = Ports("all")
HIGH_PORTS = tcp(1025, MAX_PORT)


@dataclass(frozen=True)
class Webhook:
    """Software that the API server calls. Its ports are the pod's: a security group never sees the Service's."""

    name: str
    ports: tuple[int, ...]
    note: str = ""
    silent: bool = False  # it fails open, so a blocked port skips it without an error


WEBHOOKS = {
    webhook.name: webhook
    for webhook in (
        Webhook("adot", (9443, 10250, 10260), "9443 is assumed from the upstream operator; the rest is cert-manager's"),
        Webhook("aws-load-balancer-controller", (9443,), "Fails closed: a blocked port can stop Service creation"),
        Webhook("calico", (5443, 6443), "5443: API server. 6443: the operator's webhook component"),
        Webhook("cert-manager", (10250, 10260), "10250: Helm. 10260: the EKS add-on, from one tested report"),
        Webhook("cloudnative-pg", (9443,)),
        Webhook("cloudwatch-observability", (9443,), silent=True),
        Webhook("crossplane", (9443,)),
        Webhook("datadog", (8000, 8443), "8443: the optional external metrics provider", silent=True),
        Webhook("envoy-gateway", (9443,), "The topology injector", silent=True),
        Webhook("external-secrets", (10250,)),
        Webhook("gatekeeper", (8443,), "Only its ignore-label check fails closed", silent=True),
        Webhook("ingress-nginx", (8443,)),
        Webhook("istio", (15017,), "Sidecar injection fails closed"),
        Webhook("karpenter", (8443,), "Up to 1.0; later versions have no webhook"),
        Webhook("keda", (6443, 9443), "6443: metrics API. 9443: a webhook that fails open"),
        Webhook("kyverno", (9443,)),
        Webhook("linkerd", (8443, 9443), "8443: injector and profile validator. 9443: policy validator"),
        Webhook("linkerd-viz", (8089, 8443), "8089: tap API. 8443: tap injector"),
        Webhook(
            "metrics-server",
            (4443, 8443, 10250, 10251),
            "10251: the EKS add-on. 10250: manifest and Helm. 4443: before 0.7 or chart 3.10. 8443: Bitnami",
        ),
        Webhook("opentelemetry-operator", (9443,)),
        Webhook("prometheus-adapter", (6443,)),
        Webhook("prometheus-operator", (10250,)),
        Webhook("sealed-secrets", (8080,), "No webhook: `kubeseal` goes through the API server's proxy"),
        Webhook("vault", (8080,), "The agent injector", silent=True),
        Webhook("vertical-pod-autoscaler", (8000,), silent=True),
    )
}
