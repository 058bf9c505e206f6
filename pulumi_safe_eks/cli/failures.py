"""Why a command could not run. Standard library only, so that a missing extra can be reported too."""

from importlib.util import find_spec

FOUND_ERRORS = 1
COULD_NOT_RUN = 2

_EXTRAS = {"cli": ("rich", "typer"), "doctor": ("boto3", "kubernetes")}


class CannotRunError(Exception):
    """Its message is shown as one line, and the command exits with COULD_NOT_RUN."""


def require_extra(extra: str, command: str) -> None:
    if missing := [module for module in _EXTRAS[extra] if find_spec(module) is None]:
        raise CannotRunError(
            f'{command} needs the "{extra}" extra ({" and ".join(missing)} not installed). Install the library again '
            f'from the same wheel, folder or git URL with [{extra}] added, such as pip install ".[{extra}]" in a clone.'
        )
