"""The commands. Each imports what is slow to load only when it runs, so that --help stays quick."""

from typing import Annotated

import typer

from .new import new

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"safe-eks {version('pulumi-safe-eks')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Find out whether an EKS cluster will work, and why not."""


app.command()(new)
