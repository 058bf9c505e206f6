from botocore.session import get_session
from moto.ec2.models.instance_types import INSTANCE_TYPES

from pulumi_safe_eks.knowledge.images import AMI_TYPES, parse_instance_type


def test_names_are_read_as_ec2_describes_them():
    described = {name: facts for name, facts in INSTANCE_TYPES.items() if not name.startswith("mac")}
    assert len(described) > 1000
    for name, facts in described.items():
        instance = parse_instance_type(name)
        assert instance.architecture in facts["ProcessorInfo"]["SupportedArchitectures"], name
        assert instance.nitro == (facts.get("Hypervisor") != "xen"), name
        assert (instance.accelerator == "nvidia") == ("NVIDIA" in str(facts.get("GpuInfo"))), name
        assert instance.accelerator == "neuron" or not facts.get("NeuronInfo"), name


def test_every_ami_type_is_one_that_eks_knows():
    assert set(get_session().get_service_model("eks").shape_for("AMITypes").enum) >= AMI_TYPES
