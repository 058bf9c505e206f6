"""Reads IAM policy documents."""

from ..knowledge.managed_policies import MANAGED_POLICY_ACTIONS
from ..topology import Statement
from .values import Value


def statements_of(policy: Value) -> tuple[Statement, ...] | None:
    """Takes a document or its JSON text. None if any of it is unknown."""
    listed = policy.document()["Statement"]
    if listed.is_absent():
        return None
    statements = [_statement(item) for item in ([listed] if isinstance(listed.raw, dict) else listed.items())]
    return None if None in statements else tuple(statement for statement in statements if statement)


def managed_policy(name: str) -> tuple[Statement, ...] | None:
    """The part of an AWS-managed policy that the checks ask about, if we know the policy."""
    actions = MANAGED_POLICY_ACTIONS.get(name)
    return None if actions is None else (Statement(True, actions),)


def _statement(item: Value) -> Statement | None:
    effect, actions = item["Effect"].text(), item["Action"].otherwise(item["NotAction"]).texts()
    resources, principal = item["Resource"].texts(), item["Principal"]
    principals = principal.texts() if isinstance(principal.raw, str) else principal["Service"].texts()
    if effect is None or actions is None or principals is None:
        return None
    return Statement(
        allow=effect.lower() == "allow",
        actions=actions,
        resources=resources or ("*",),
        not_actions=item["NotAction"].is_set(),
        conditional=resources is None or item["Condition"].is_set() or item["NotResource"].is_set(),
        principals=principals,
    )
