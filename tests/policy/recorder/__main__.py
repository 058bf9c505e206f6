"""The pack's policies, and one more that saves the records that they were given to the file in $RECORDING."""

import os
import pickle
from pathlib import Path

from pulumi_policy import PolicyPack, ResourceValidationPolicy, StackValidationPolicy

from pulumi_safe_eks.policy import policies
from pulumi_safe_eks.policy.engine import inputs_of, records_of

inputs = {}


def note(args, _):
    inputs[args.urn] = inputs_of(args)


def save(args, _):
    Path(os.environ["RECORDING"]).write_bytes(pickle.dumps(records_of(args.resources, inputs)))


own = [ResourceValidationPolicy("note", "Notes inputs.", note), StackValidationPolicy("save", "Saves records.", save)]
PolicyPack("recorder", [*policies(), *own])
