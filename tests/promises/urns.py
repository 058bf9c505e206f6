from pulumi_safe_eks.testing import run_program
from tests.examples import ROOT
from tests.promises.states import STATES, read_state


def urns(example):
    config = read_state(max(STATES.glob(f"*/{example}.json.gz")))["config"]
    region = "us-gov-west-1" if example == "govcloud" else "us-west-2"
    stack = run_program(ROOT / "examples" / example, config=config, region=region, project="baseline", stack=example)
    return {resource.urn for resource in stack.resources}
