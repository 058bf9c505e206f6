"""An account's defaults in one region, and what else decides whether a first cluster can be built there."""

from collections.abc import Callable
from dataclasses import dataclass

from ...topology import Account, Gap, Ref
from ...topology.cluster import UNKNOWN_IMDS
from .api import Aws
from .calls import Call
from .launches import read_imds

_AWS_DISK_KEY = "alias/aws/ebs"


@dataclass(frozen=True)
class Region:
    """None means "could not be read", and `gaps` says why."""

    account: Account
    zone_ids: tuple[str, ...] | None
    free_elastic_ips: int | None
    disk_key: Ref | None  # the default key for EBS, if it is the customer's
    disk_key_policy: str | None
    gaps: tuple[Gap, ...]


def read_defaults(aws: Aws) -> Account:
    response = aws.read(Call.IMDS_DEFAULTS)
    level = (response or {}).get("AccountLevel", {})
    imds = UNKNOWN_IMDS if response is None else read_imds(level)
    # Where an organization's policy sets them, the account cannot, so a fix must be told apart.
    owner = "organization" if level.get("ManagedBy") == "declarative-policy" else "account"
    return Account(Ref(f"{owner}/{aws.region}", f"the {owner}'s defaults"), None, imds, aws.read(Call.DISK_DEFAULT))


def read_region(aws: Aws, progress: Callable[[str], None]) -> Region:
    account = read_defaults(aws)
    progress(f"Reading the account in {aws.region}")
    aws.read(Call.CLUSTERS)  # for its failure alone: EKS may be barred in this region
    zones = aws.read(Call.ZONES)
    usable = [z for z in zones or [] if z.get("State") == "available" and z.get("ZoneType") == "availability-zone"]
    key = _customer_disk_key(aws)
    return Region(
        account,
        None if zones is None else tuple(zone["ZoneId"] for zone in usable),
        _free_elastic_ips(aws),
        key,
        aws.read(Call.KEY_POLICY, KeyId=key.id, PolicyName="default") if key else None,
        tuple(aws.gaps(account.ref)),
    )


def _free_elastic_ips(aws: Aws) -> int | None:
    name = "vpc-max-elastic-ips"
    attributes, addresses = aws.read(Call.ACCOUNT_ATTRIBUTES, AttributeNames=[name]), aws.read(Call.ADDRESSES)
    values = [value for item in attributes or [] if item["AttributeName"] == name for value in item["AttributeValues"]]
    if not values or addresses is None:
        return None
    counted = [a for a in addresses if a.get("PublicIpv4Pool", "amazon") == "amazon" and not a.get("ServiceManaged")]
    return int(values[0]["AttributeValue"]) - len(counted)


def _customer_disk_key(aws: Aws) -> Ref | None:
    key = aws.read(Call.DEFAULT_DISK_KEY)
    if not key or key.endswith(_AWS_DISK_KEY) or (described := aws.read(Call.KEY, KeyId=key)) is None:
        return None
    return Ref(described["Arn"], described["KeyId"]) if described.get("KeyManager") == "CUSTOMER" else None
