import json

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks
import pytest

from pulumi_safe_eks import SafeCluster
from pulumi_safe_eks.testing import run_program
from tests.examples import ROOT


def test_a_folder_runs_with_its_config_and_modules_each_time(tmp_path):
    (tmp_path / "storage.py").write_text("import pulumi_aws as aws\nqueue = aws.sqs.Queue('jobs')\n")
    (tmp_path / "__main__.py").write_text(
        "import pulumi, storage\npulumi.export('x', pulumi.Config().get_object('x'))\n"
    )
    for config, exported in (({"x": [1]}, [1]), ({}, None)):
        stack = run_program(tmp_path, config=config)
        assert (stack.one("Queue").name, stack.outputs) == ("jobs", {"x": exported})


def test_the_checks_see_what_a_transform_broke():
    def program():
        def close_port(args):
            closed = args.name == "prod-nodes-from-control-plane-15017"
            return (
                pulumi.ResourceTransformResult({**args.props, "fromPort": 1, "toPort": 1}, args.opts)
                if closed
                else None
            )

        opts = pulumi.ResourceOptions(transforms=[close_port])
        SafeCluster(
            "prod",
            version="1.36",
            vpc_id="vpc-1",
            subnet_ids=["a", "b"],
            node_groups={"g": {}},
            webhooks=["istio"],
            opts=opts,
        )

    stack = run_program(program)
    (finding,) = [finding for finding in stack.check() if finding.level == "error"]
    assert finding.check == "control-plane-reaches-webhooks"
    assert "15017" in finding.message


def test_a_lookup_without_an_answer_says_how_to_give_one():
    def program():
        pulumi.export("id", aws.ec2.get_vpc_output(default=True).id)

    with pytest.raises(Exception, match=r"no answer to aws:ec2/getVpc:getVpc.*lookups="):
        run_program(program)
    assert run_program(program, lookups={"aws:ec2/getVpc:getVpc": {"id": "vpc-1"}}).outputs == {"id": "vpc-1"}


def test_what_a_plugin_would_build_is_refused_not_passed():
    with pytest.raises(NotImplementedError, match="inside the pulumi-eks plugin"):
        run_program(lambda: eks.Cluster("stock"))


def test_the_mocked_control_plane_has_the_inputs_that_the_real_plugin_recorded():
    shared = ROOT.parent / "shared" / "pulumi-eks"
    if not shared.is_dir():
        pytest.skip("../shared, with the recording of pulumi-eks, is absent")
    type_ = "aws:eks/cluster:Cluster"
    (recorded,) = [call for call in json.loads((shared / "up.json").read_text())["analyze"] if call["type"] == type_]

    def shape(value):
        return (
            {key: shape(item) for key, item in value.items() if item != {}} if isinstance(value, dict) else type(value)
        )

    mocked = run_program(shared / "program.py", project="sample").one(type_)
    assert (mocked.urn, shape(mocked.inputs)) == (recorded["urn"], shape(recorded["properties"]))
