"""The bridge's own rules, without a provider."""

import re

import pytest

from sandbox import SandboxError
from sandbox.plugins.aws.config import terraform_config
from sandbox.plugins.aws.conventions import deletes_before_replacing, with_defaults
from sandbox.plugins.aws.schema import Shape
from sandbox.plugins.aws.translate import to_terraform
from sandbox.plugins.aws.values import NOT_KNOWN
from sandbox.plugins.properties import UNKNOWN

TEXT = Shape("string")
NAMED = Shape("object", {"name": TEXT, "name_prefix": TEXT})


def named(terraform_type, logical_name, new=None, old=None):
    return with_defaults(terraform_type, NAMED, new or {}, old or {}, logical_name, b"seed")


@pytest.mark.parametrize(
    ("terraform_type", "key", "pattern"),
    [
        ("aws_iam_role", "name", "Web-[0-9a-f]{7}"),
        ("aws_kms_alias", "name", "alias/Web-[0-9a-f]{7}"),
        ("aws_eks_node_group", "nodeGroupName", "Web-[0-9a-f]{7}"),
        ("aws_s3_bucket", "bucket", "web-[0-9a-f]{7}"),
    ],
)
def test_auto_names(terraform_type, key, pattern):
    assert re.fullmatch(pattern, named(terraform_type, "Web")[key])


def test_an_old_name_is_kept_and_a_prefix_turns_naming_off():
    assert named("aws_iam_role", "web", old={"name": "before"})["name"] == "before"
    assert "name" not in named("aws_iam_role", "web", new={"namePrefix": "web"})


def test_an_auto_name_over_the_limit_is_refused():
    assert len(named("aws_iam_role", "x" * 56)["name"]) == 64
    with pytest.raises(SandboxError, match="maximum length 64"):
        named("aws_iam_role", "x" * 57)


def test_only_a_chosen_name_or_a_listed_type_deletes_first():
    assert deletes_before_replacing("aws_iam_role", NAMED, named("aws_iam_role", "web", new={"name": "mine"}))
    assert not deletes_before_replacing("aws_iam_role", NAMED, named("aws_iam_role", "web"))
    assert deletes_before_replacing("aws_security_group_rule", Shape("object"), {})


def test_inputs_are_translated_by_name_and_shape():
    block = Shape("list", of=Shape("object", {"key": TEXT}), block=True)
    shape = Shape("object", {"tag": block, "vpc_config": block, "unset": block, "policy": TEXT})
    inputs = {"tags": [{"key": "a"}], "vpcConfig": {"key": UNKNOWN}, "policy": {"Resource": UNKNOWN}}
    expected = {"tag": [{"key": "a"}], "vpc_config": [{"key": NOT_KNOWN}], "unset": [], "policy": NOT_KNOWN}
    assert to_terraform(inputs, shape) == expected
    with pytest.raises(SandboxError, match=r"vpcConfig\.novel: .* no such field"):
        to_terraform({"vpcConfig": {"novel": 1}}, shape)


def test_a_provider_cannot_choose_its_own_endpoints():
    with pytest.raises(SandboxError, match="sets endpoints"):
        terraform_config({"endpoints": [{"eks": "http://127.0.0.1:1"}]}, {}, Shape("object"))
