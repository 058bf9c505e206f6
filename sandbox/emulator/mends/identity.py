"""IAM and STS. An unknown access key is a session of a single sign-on role named after the key."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any

from sandbox.emulator.call import Call, Json
from sandbox.emulator.client import ACCOUNT_ID
from sandbox.emulator.mends import MENDS, Forward

SSO_PATH = "/aws-reserved/sso.amazonaws.com/"
SESSION_NAME = "sandbox"


def caller_principal_arn(call: Call) -> str:
    """The IAM role or user behind the call, with its path."""
    if session := call.backend("sts").get_assumed_role_from_access_key(call.access_key_id):
        return str(session.role_arn)
    return str((call.backend("iam").get_user_from_access_key_id(call.access_key_id) or _sso_role(call)).arn)


def _sso_role(call: Call) -> Any:
    iam = call.backend("iam")
    digest = hashlib.sha256(call.access_key_id.encode()).hexdigest()[:16]
    name = f"AWSReservedSSO_{re.sub('[^A-Za-z0-9-]', '', call.access_key_id)[:32]}_{digest}"
    for role in iam.roles.values():
        if role.name == name:
            return role
    trust = {
        "Effect": "Allow",
        "Principal": {"Federated": f"arn:{call.partition}:iam::{ACCOUNT_ID}:saml-provider/sso"},
        "Action": "sts:AssumeRoleWithSAML",
    }
    return iam.create_role(
        role_name=name,
        assume_role_policy_document=json.dumps({"Version": "2012-10-17", "Statement": [trust]}),
        path=SSO_PATH,
        permissions_boundary=None,
        description="",
        tags=[],
        max_session_duration="3600",
    )


@MENDS["sts"]("GetCallerIdentity")
def get_caller_identity(call: Call, forward: Forward) -> Json:
    if session := call.backend("sts").get_assumed_role_from_access_key(call.access_key_id):
        return {"Account": session.account_id, "Arn": session.arn, "UserId": session.user_id}
    if user := call.backend("iam").get_user_from_access_key_id(call.access_key_id):
        return {"Account": ACCOUNT_ID, "Arn": user.arn, "UserId": user.id}
    role = _sso_role(call)
    arn = f"arn:{call.partition}:sts::{ACCOUNT_ID}:assumed-role/{role.name}/{SESSION_NAME}"
    return {"Account": ACCOUNT_ID, "Arn": arn, "UserId": f"{role.id}:{SESSION_NAME}"}


@MENDS["iam"]("AddClientIDToOpenIDConnectProvider", "RemoveClientIDFromOpenIDConnectProvider")
def change_audiences(call: Call, forward: Forward) -> Json:
    provider = call.backend("iam").get_open_id_connect_provider(call.params["OpenIDConnectProviderArn"])
    provider.client_id_list = [audience for audience in provider.client_id_list if audience != call.params["ClientID"]]
    if call.operation.startswith("Add"):
        provider.client_id_list.append(call.params["ClientID"])
    return {}
