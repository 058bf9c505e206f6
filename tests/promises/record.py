"""`make baseline`: adds today's promises to the baseline, and takes none away."""

from importlib.metadata import version

from sandbox import Sandbox
from tests.examples import EXAMPLES, ROOT, prepare
from tests.promises.states import STATES, SURFACE, URNS, lines_of, write_state
from tests.promises.surface import surface
from tests.promises.urns import urns


def extend(path, lines):
    path.write_text("".join(f"{line}\n" for line in sorted(lines_of(path) | lines)))


def main():
    with Sandbox() as box:
        for example in EXAMPLES:
            if not (path := STATES / version("pulumi-safe-eks") / f"{example}.json.gz").exists():
                config = prepare(box, example)
                stack = box.stack(ROOT / "examples" / example, example, config, project="baseline")
                stack.up()
                write_state(path, config, stack.export(show_secrets=True))
    extend(SURFACE, surface())
    extend(URNS, {urn for example in EXAMPLES for urn in urns(example)})


if __name__ == "__main__":
    main()
