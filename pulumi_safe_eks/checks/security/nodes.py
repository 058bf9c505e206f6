"""Instance metadata, disks, addresses, open ports and the nodes' role."""

from collections.abc import Iterator

from ...knowledge.managed_policies import is_broad
from ...knowledge.ports import tcp
from ...topology import Attachment, Cluster, Imds, Machine, Pool, Statement
from ...topology.filters import outside
from ...topology.spans import Spans, spell, traffic, union
from ..check import Problem, Scope, listed, unknown
from ..conflicts import groups_of
from .rule import require, security_check

_LOGIN_PORTS = traffic(tcp(22), tcp(3389))


def _machines(cluster: Cluster) -> Iterator[tuple[Pool, Machine]]:
    return ((pool, pool.machine) for pool in cluster.pools if pool.machine)


def _imds_layers(scope: Scope, machine: Machine) -> tuple[Imds, ...]:
    """The first of these that sets an option decides it."""
    return machine.imds, *(account.imds for account in scope.topology.accounts_of(machine))


@security_check(
    "imdsv2",
    "Nodes require IMDSv2.",
    "With IMDSv1, one forged request from any pod returns the node's credentials.",
    'Set http_tokens="required" in the metadata options.',
)
def _imdsv2(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for _, machine in _machines(cluster):
        tokens = next((imds.tokens for imds in _imds_layers(scope, machine) if imds.tokens != "unset"), "unset")
        by_image = tokens == "unset" and (machine.ami_type or "").startswith("AL2023")
        holds = None if tokens is None else tokens == "required" or by_image
        if machine.imds.enabled is not False:
            yield from require(
                holds, machine.ref, f"{machine.ref} does not require IMDSv2", f"the metadata options of {machine.ref}"
            )


@security_check(
    "imds-hop-limit",
    "Pods cannot reach the node's instance metadata.",
    "At a hop limit above 1, every pod can use the node's role. Left unset, the limit may be 2.",
    "Set http_put_response_hop_limit=1, and give pods roles of their own.",
)
def _hop_limit(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for _, machine in _machines(cluster):
        hops = next((imds.hop_limit for imds in _imds_layers(scope, machine) if imds.hop_limit != "unset"), "unset")
        fault = f"{machine.ref} {'sets no hop limit' if hops == 'unset' else 'has a hop limit above 1'}"
        if machine.imds.enabled is not False:
            yield from require(
                None if hops is None else hops == 1, machine.ref, fault, f"the metadata options of {machine.ref}"
            )


@security_check(
    "disk-encryption",
    "Nodes' disks are encrypted.",
    "They hold images, logs and the pods' scratch data. EBS leaves them in the clear unless it is asked, or the "
    "account encrypts by default.",
    "Set encrypted on every volume in the launch template's block device mappings.",
)
def _disk_encryption(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for _, machine in _machines(cluster):
        ways = {machine.disks_encrypted, *(account.encrypts_disks for account in scope.topology.accounts_of(machine))}
        holds = True if True in ways else None if None in ways else False
        yield from require(
            holds, machine.ref, f"{machine.ref} does not encrypt every disk", f"the disks of {machine.ref}"
        )


@security_check(
    "disk-customer-key",
    "Nodes' disks are encrypted with a key of your own.",
    "The AWS-managed key protects the disks as well, but cannot be revoked or given a policy.",
    "Name a KMS key on every volume, and let the Auto Scaling service role use it.",
    "disabled",
)
def _disk_customer_key(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    machines = [machine for _pool, machine in _machines(cluster)]
    if without := [machine.ref for machine in machines if machine.disks_use_customer_key is False]:
        yield Problem(cluster.ref, f"the disks of {listed(without)} have no key of your own")


@security_check(
    "node-public-ip",
    "Nodes have no public address.",
    "A public address leaves only a security group between the internet and the kubelet.",
    "Put the nodes in private subnets, and do not ask for a public address.",
)
def _public_ip(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for pool in cluster.pools:
        attachment = pool.attachment
        gets = {attachment.public_ip}
        if attachment.public_ip == "as-subnet":
            gets = {scope.networks.subnet(key).assigns_public_ip for key in attachment.subnets}
        proven = True in gets and (attachment.subnets_certain or gets == {True})
        holds = False if proven else True if gets <= {False} else None
        yield from require(
            holds,
            pool.ref,
            f"the nodes of {pool} get public addresses",
            f"whether the nodes of {pool} get public addresses",
        )


def _open_to_the_world(scope: Scope, key: str) -> Spans:
    alone = Attachment((key,))
    passages = (scope.reach.hops.group_passage(alone, "ingress", outside(family)) for family in ("ipv4", "ipv6"))
    return union(passage.sure for passage in passages)


@security_check(
    "node-ssh",
    "SSH and RDP on nodes are not open to the whole internet.",
    "A managed group's remote access admits 0.0.0.0/0 unless it names source groups.",
    "Use Session Manager, or admit only your own groups or ranges.",
)
def _ssh(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for pool, machine in _machines(cluster):
        if machine.open_ssh:
            yield Problem(pool.ref, f"{pool} has an SSH key and no source security group")
    for key in groups_of(cluster):
        if ports := _open_to_the_world(scope, key) & _LOGIN_PORTS:
            group = scope.networks.group(key).ref
            yield Problem(group, f"security group {group} admits {spell(ports)} from anywhere")


@security_check(
    "open-ingress",
    "No group of the cluster admits the whole internet.",
    "Pods share their node's groups, so such a rule exposes every pod. Egress is not judged: a cluster needs it.",
    "Admit the load balancer's group, or your own ranges.",
)
def _open_ingress(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for key in groups_of(cluster):
        group, ports = scope.networks.group(key), _open_to_the_world(scope, key)
        if ports - _LOGIN_PORTS:
            yield Problem(group.ref, f"security group {group.ref} admits {spell(ports)} from anywhere")
        elif not group.complete:
            yield unknown(group.ref, f"the ingress rules of security group {group.ref}")


def _is_sweeping(statement: Statement) -> bool:
    whole_service = statement.not_actions or any(a == "*" or a.endswith(":*") for a in statement.actions)
    return statement.allow and whole_service and "*" in statement.resources and not statement.conditional


@security_check(
    "node-role-privileges",
    "No node role has full access to a service.",
    "Any pod on the host's network can use the node's role, whatever the hop limit.",
    "Move those permissions to a role for the one service account that needs them.",
)
def _role_privileges(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for role in (scope.topology.role(pool.role) for pool in cluster.pools if pool.role and pool.kind != "fargate"):
        if broad := [name for name in role.managed_policies if is_broad(name)]:
            yield Problem(role.ref, f"node role {role.ref} has {listed(broad)}")
        elif any(map(_is_sweeping, role.statements)):
            yield Problem(role.ref, f"node role {role.ref} may call every action of a service on every resource")
        elif not role.complete:
            yield unknown(role.ref, f"the policies of role {role.ref}")


@security_check(
    "user-data-credentials",
    "No AWS access key is written in the nodes' user data.",
    "User data can be read from the instance, and by anyone who may describe the launch template.",
    "Remove the key and rotate it. Use the node's role.",
)
def _user_data(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    for _pool, machine in _machines(cluster):
        if machine.credentials_in_user_data:
            yield Problem(machine.ref, f"the user data of {machine.ref} holds an AWS access key")


NODE_CHECKS = (
    _imdsv2,
    _hop_limit,
    _disk_encryption,
    _disk_customer_key,
    _public_ip,
    _ssh,
    _open_ingress,
    _role_privileges,
    _user_data,
)
