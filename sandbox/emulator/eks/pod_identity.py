"""Pod Identity associations."""

from __future__ import annotations

import time
import uuid

from sandbox.emulator.call import Call, Json
from sandbox.emulator.client import ACCOUNT_ID
from sandbox.emulator.eks.access import parse_principal
from sandbox.emulator.eks.state import Cluster, Eks, find, in_use, invalid_request, new_resource, operation, pick

_SETTINGS = ("roleArn", "disableSessionTags", "targetRoleArn", "policy", "workloadIdentityConfig")
_SUBJECT = ("namespace", "serviceAccount")


def check_association(call: Call, cluster: Cluster, params: Json, owner_arn: str | None = None) -> None:
    """An add-on, named by `owner_arn`, may replace its own associations."""
    parse_principal(call, params["roleArn"])
    for other in cluster.associations.values():
        if pick(other, *_SUBJECT) == pick(params, *_SUBJECT) and (not owner_arn or other.get("ownerArn") != owner_arn):
            raise in_use(f"Association already exists: {other['associationId']}")


def add_association(call: Call, cluster: Cluster, params: Json) -> Json:
    association_id = f"a-{uuid.uuid4().hex[:17]}"
    cluster.associations[association_id] = new_resource(cluster, params) | {
        "associationId": association_id,
        "associationArn": call.arn("eks", f"podidentityassociation/{cluster.name}/{association_id}"),
        "externalId": "/".join([call.region, ACCOUNT_ID, cluster.name, params["namespace"], params["serviceAccount"]]),
        "disableSessionTags": False,
        **pick(params, *_SUBJECT, *_SETTINGS, "ownerArn"),
    }
    return cluster.associations[association_id]


def _association(call: Call, eks: Eks) -> Json:
    return find(eks.cluster(call).associations, call.params["associationId"], "Pod Identity association")


def _own_association(call: Call, eks: Eks) -> Json:
    association = _association(call, eks)
    if "ownerArn" in association:
        raise invalid_request(f"This association belongs to {association['ownerArn']}. Change it through the add-on.")
    return association


@operation("CreatePodIdentityAssociation")
def create_association(call: Call, eks: Eks) -> Json:
    check_association(call, eks.cluster(call), call.params)
    return {"association": add_association(call, eks.cluster(call), call.params)}


@operation("DescribePodIdentityAssociation")
def describe_association(call: Call, eks: Eks) -> Json:
    return {"association": _association(call, eks)}


@operation("UpdatePodIdentityAssociation")
def update_association(call: Call, eks: Eks) -> Json:
    association = _own_association(call, eks)
    association.update(pick(call.params, *_SETTINGS), modifiedAt=time.time())
    for cleared in [key for key in _SETTINGS if association.get(key) == ""]:
        del association[cleared]
    return {"association": association}


@operation("DeletePodIdentityAssociation")
def delete_association(call: Call, eks: Eks) -> Json:
    return {"association": eks.cluster(call).associations.pop(_own_association(call, eks)["associationId"])}


@operation("ListPodIdentityAssociations")
def list_associations(call: Call, eks: Eks) -> Json:
    wanted = pick(call.params, *_SUBJECT)
    return {
        "associations": [
            pick(association, "clusterName", "associationArn", "associationId", "ownerArn", *_SUBJECT)
            for association in eks.cluster(call).associations.values()
            if pick(association, *wanted) == wanted
        ]
    }
