"""The bridge, under the real engine."""

import json
import re

import pytest

pytestmark = pytest.mark.engine

TRUST = """
        trust = {"Version": "2012-10-17", "Statement": [
            {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]}
"""


def operations(result, name):
    return [step.op for step in result.changes if step.name == name]


def test_updates_replacements_and_deletion(box, program):
    folder = program(
        TRUST
        + """
        path = config.require("path")
        generated = aws.iam.Role("generated", path=path, assume_role_policy=trust)
        aws.iam.Role("chosen", name="chosen", path=path, assume_role_policy=trust)
        updated = aws.iam.Role("updated", description=path, assume_role_policy=trust)
        aws.iam.Role("untouched", assume_role_policy=trust)
        pulumi.export("names", [generated.name, updated.name])
        """
    )
    stack = box.stack(folder, config={"path": "/first/"})
    stack.up()
    generated, updated = stack.outputs()["names"]
    assert re.fullmatch("generated-[0-9a-f]{7}", generated)

    stack.set_config("path", "/second/")
    result = stack.up()
    assert operations(result, "generated") == ["create-replacement", "replace", "delete-replaced"]
    assert operations(result, "chosen") == ["delete-replaced", "replace", "create-replacement"]
    assert [(step.op, step.diffs) for step in result.changes if step.name == "updated"] == [
        ("update", ("description",))
    ]
    assert operations(result, "untouched") == []
    iam = box.client("iam")
    assert iam.get_role(RoleName=updated)["Role"]["Description"] == "/second/"

    stack.destroy()
    assert not {generated, updated, "chosen"} & {role["RoleName"] for role in iam.list_roles()["Roles"]}
    assert [path.name for path in folder.iterdir()] == ["__main__.py"]


def test_drift_is_seen_by_a_refresh_and_kept_where_it_is_ignored(box, program):
    folder = program("""
        aws.cloudwatch.LogGroup("drifts", name="drifts", retention_in_days=7, tags={"mine": "a", "theirs": "a"},
            opts=pulumi.ResourceOptions(ignore_changes=["tags.theirs"]))
        aws.cloudwatch.LogGroup("vanishes", name="vanishes")
    """)
    stack = box.stack(folder)
    stack.up()
    logs = box.client("logs")
    arn = f"arn:aws:logs:{box.region}:{box.account_id}:log-group:drifts"
    logs.tag_resource(resourceArn=arn, tags={"mine": "b", "theirs": "b"})
    logs.delete_log_group(logGroupName="vanishes")

    assert {step.name: step.op for step in stack.refresh().changes} == {"drifts": "update", "vanishes": "delete"}
    assert {step.name: step.op for step in stack.up().changes} == {"drifts": "update", "vanishes": "create"}
    assert logs.list_tags_for_resource(resourceArn=arn)["tags"] == {"mine": "a", "theirs": "b"}


def test_get_import_functions_and_secrets(box, program):
    logs = box.client("logs")
    for name in ("looked-up", "imported"):
        logs.create_log_group(logGroupName=name)
        logs.put_retention_policy(logGroupName=name, retentionInDays=5)
    folder = program("""
        pulumi.export("days", aws.cloudwatch.LogGroup.get("looked-up", "looked-up").retention_in_days)
        aws.cloudwatch.LogGroup("imported", name="imported", retention_in_days=5,
            opts=pulumi.ResourceOptions(import_="imported"))
        hidden = aws.cloudwatch.LogGroup("hidden", tags={"word": config.require_secret("word")})
        pulumi.export("tags", hidden.tags_all)
        pulumi.export("functions", [
            aws.get_caller_identity().account_id,
            aws.get_region().region,
            aws.get_availability_zones().names[0],
            aws.get_service_principal(service_name="eks").name,
            aws.iam.get_session_context(arn="arn:aws:iam::123456789012:user/me").issuer_arn,
            aws.ec2.get_instance_type(instance_type="m7g.large").supported_architectures,
            aws.ec2.get_managed_prefix_list(name="com.amazonaws.us-west-2.s3").id[:3],
            "eksbuild" in aws.eks.get_addon_version(addon_name="coredns", kubernetes_version="1.35").version,
        ])
    """)
    stack = box.stack(folder)
    stack.set_config("word", "swordfish", secret=True)
    result = stack.up()
    assert operations(result, "imported") == ["import"]
    assert stack.outputs() == {
        "days": 5,
        "tags": {"word": "swordfish"},
        "functions": [
            *("123456789012", "us-west-2", "us-west-2a", "eks.amazonaws.com", "arn:aws:iam::123456789012:user/me"),
            *(["arm64"], "pl-", True),
        ],
    }
    stack.refresh()
    exported = stack.export()
    assert "swordfish" not in json.dumps(exported) + result.output

    copy = box.stack(folder, config={"word": "swordfish"})
    copy.import_(exported)
    assert operations(copy.preview(), "imported") == []


def test_explicit_providers_work_side_by_side(box, program):
    folder = program("""
        providers = {
            "gov": aws.Provider("gov", region="us-gov-west-1", default_tags={"tags": {"team": "a"}}),
            "china": aws.Provider("china", region="cn-north-1", access_key="other", secret_key="other",
                assume_roles=[{"role_arn": "arn:aws-cn:iam::123456789012:role/deployer", "session_name": "ci"}]),
        }
        for name, provider in providers.items():
            group = aws.cloudwatch.LogGroup(name, name=name, opts=pulumi.ResourceOptions(provider=provider))
            options = pulumi.InvokeOptions(provider=provider)
            pulumi.export(name, [group.arn, group.tags_all, aws.get_default_tags_output(opts=options).tags])
        pulumi.export("caller", aws.get_caller_identity_output(opts=options).arn)
    """)
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}
    box.client("iam", "cn-north-1").create_role(
        RoleName="deployer", AssumeRolePolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    )
    stack = box.stack(folder)
    stack.up()
    assert stack.outputs() == {
        "gov": ["arn:aws-us-gov:logs:us-gov-west-1:123456789012:log-group:gov", {"team": "a"}, {"team": "a"}],
        "china": ["arn:aws-cn:logs:cn-north-1:123456789012:log-group:china", {}, {}],
        "caller": "arn:aws-cn:sts::123456789012:assumed-role/deployer/ci",
    }


def test_a_half_made_resource_is_recorded_and_can_be_destroyed(box, program):
    folder = program("""
        rule = {"protocol": "tcp", "from_port": 1, "to_port": 1, "security_groups": ["sg-0123456789abcdef0"]}
        aws.ec2.SecurityGroup("half", name="half", ingress=[rule])
    """)

    def groups():
        return box.client("ec2").describe_security_groups(Filters=[{"Name": "group-name", "Values": ["half"]}])

    stack = box.stack(folder)
    result = stack.up(check=False)
    assert not result.ok
    assert "InvalidGroup.NotFound" in result.output, result.output
    (recorded,) = (each for each in stack.export()["deployment"]["resources"] if each.get("initErrors"))
    assert [group["GroupId"] for group in groups()["SecurityGroups"]] == [recorded["id"]]
    stack.destroy()
    assert groups()["SecurityGroups"] == []
