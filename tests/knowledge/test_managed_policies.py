import json
from fnmatch import fnmatch

import pytest

from pulumi_safe_eks.knowledge.managed_policies import ASKED_ACTIONS, MANAGED_POLICY_ACTIONS


def as_list(value):
    return value if isinstance(value, list) else [value]


def asked(patterns):
    return {action for action in ASKED_ACTIONS for pattern in patterns if fnmatch(action.lower(), pattern.lower())}


@pytest.mark.engine  # loading moto is slow
def test_the_table_agrees_with_motos_copy_of_the_policies():
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    published = json.loads(aws_managed_policies_data)
    theirs = {}
    for name in MANAGED_POLICY_ACTIONS:
        theirs[name] = set()
        for statement in as_list(published[name]["Document"]["Statement"]):
            on_interfaces = any(r == "*" or "network-interface" in r for r in as_list(statement["Resource"]))
            theirs[name] |= asked(as_list(statement["Action"])) - (set() if on_interfaces else {"ec2:CreateTags"})
    assert {name: asked(actions) for name, actions in MANAGED_POLICY_ACTIONS.items()} == theirs
