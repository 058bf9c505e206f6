import sys

from sandbox.plugins.sdk import load_aws_module


def test_a_module_is_really_loaded_before_other_threads_use_it():
    load_aws_module("dax")  # one that nothing else here imports
    assert "pulumi_aws.dax.cluster" in sys.modules
