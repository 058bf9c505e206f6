"""The checks as CrossGuard policies."""

from pulumi_policy import EnforcementLevel, Policy, PolicyConfigSchema, ResourceValidationPolicy, StackValidationPolicy

from ..checks import CHECKS
from ..checks.settings import READ_INPUTS, options_schema
from .remediations import remediations
from .session import Session

__all__ = ["policies"]


def policies() -> list[Policy]:
    """Every policy, for a `PolicyPack`. Keep them in this order, and turn one off in the pack's configuration."""
    session = Session()
    recorder = ResourceValidationPolicy(
        READ_INPUTS,
        "Notes each resource's inputs for the other policies, which are shown only outputs. It reports nothing.",
        session.note_inputs,
        EnforcementLevel.ADVISORY,
    )
    session.stack_policies = [
        StackValidationPolicy(
            check.name,
            check.summary,
            session.validator(check),
            EnforcementLevel(check.enforcement),
            PolicyConfigSchema(options_schema(check.name)),
        )
        for check in CHECKS.values()
    ]
    return [*remediations(), recorder, *session.stack_policies]
