"""Programs keep working, and an upgrade replaces and deletes nothing."""

import pytest

from sandbox import Sandbox
from tests.components.account import destructive
from tests.examples import EXAMPLES, ROOT
from tests.promises.states import STATES, SURFACE, URNS, example_of, lines_of, read_state
from tests.promises.surface import surface
from tests.promises.urns import urns


def test_the_public_surface_is_the_promised_one():
    promised, today = lines_of(SURFACE), surface()
    assert sorted(promised - today) == [], "Programs rely on these. Bring them back."
    assert sorted(today - promised) == [], "These become promises. If you mean them, run: make baseline"


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_has_the_promised_urns(example):
    promised = {urn for urn in lines_of(URNS) if urn.startswith(f"urn:pulumi:{example}::")}
    today = urns(example)
    assert sorted(promised - today) == [], (
        "These would be deleted. Alias a renamed child, then edit its line in urns.txt."
    )
    assert sorted(today - promised) == [], "These become promises. If you mean them, run: make baseline"


@pytest.fixture(scope="module")
def box():
    """An account of its own, where no other test's cluster has a recorded one's name."""
    with Sandbox() as sandbox:
        yield sandbox


@pytest.mark.engine
@pytest.mark.parametrize("path", sorted(STATES.glob("*/*.json.gz")), ids=lambda p: f"{p.parent.name}-{example_of(p)}")
def test_todays_code_over_a_released_state_replaces_and_deletes_nothing(box, path):
    recorded, example = read_state(path), example_of(path)
    stack = box.stack(ROOT / "examples" / example, example, recorded["config"], project="baseline")
    stack.import_(recorded["state"])
    result = stack.preview()
    assert destructive(result) == []
    # Nor does it roll the nodes.
    assert [step.name for step in result.changes if step.type.endswith(":LaunchTemplate")] == []
    assert sum(step.op == "same" for step in result.steps) > 20
