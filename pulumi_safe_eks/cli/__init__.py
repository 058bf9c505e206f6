"""The `safe-eks` command."""

import io
import sys

from .failures import COULD_NOT_RUN, CannotRunError, require_extra


def main() -> None:
    try:
        require_extra("cli", "this command")
    except CannotRunError as error:
        print(f"safe-eks: {error}", file=sys.stderr)
        sys.exit(COULD_NOT_RUN)
    from .app import app  # only now, because a base install lacks what it imports

    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold what the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="safe-eks")
