"""`safe-eks new`: a project from the template that ships with this package."""

import shlex
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from .failures import COULD_NOT_RUN, CannotRunError


class IpFamily(str, Enum):
    ipv4 = "ipv4"
    ipv6 = "ipv6"


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    name: Annotated[str | None, typer.Option(help="The project's name. Default: the folder's.")] = None,
    stack: Annotated[str, typer.Option(help="The stack whose settings to write.")] = "dev",
    region: Annotated[str | None, typer.Option(help="The AWS region. Default: us-west-2.")] = None,
    kubernetes_version: Annotated[str | None, typer.Option(help="Major and minor. Default: 1.36.")] = None,
    ip_family: Annotated[IpFamily | None, typer.Option(help="It cannot be changed later. Default: ipv4.")] = None,
    admin_cidr: Annotated[
        list[str] | None,
        typer.Option(help="A public range that may call the API. Repeat it for more. Default: the API is private."),
    ] = None,
    instance_type: Annotated[str | None, typer.Option(help="The nodes' type. Default: m7i.large.")] = None,
    fargate: Annotated[bool, typer.Option("--fargate", help='Run the namespace "fargate" on Fargate.')] = False,
    source: Annotated[
        str | None,
        typer.Option(help="The library's wheel, folder or git+ URL. Default: where this installation came from."),
    ] = None,
) -> None:
    """Make a Pulumi project with a cluster, its checks and a unit test."""
    from .origin import given_origin, installed_origin
    from .scaffold import render_project, write_project

    answers = {
        "aws:region": region,
        "kubernetesVersion": kubernetes_version,
        "ipFamily": ip_family.value if ip_family else None,
        "adminCidrs": ",".join(" ".join(admin_cidr or []).replace(",", " ").split()),
        "instanceType": instance_type,
        "fargate": "true" if fargate else None,
    }
    project = folder.resolve().name if name is None else name
    try:
        origin = installed_origin() if source is None else given_origin(source)
        write_project(folder, render_project(project, stack, answers, origin.url))
    except CannotRunError as error:
        typer.echo(f"safe-eks: {error}", err=True)
        raise typer.Exit(COULD_NOT_RUN) from None

    typer.echo(f"Made the project {project}. It installs the library from {origin.url}")
    if origin.lost_credentials:
        typer.echo("The URL's credentials and query were left out. Give pip or git the credentials another way.")
    if not answers["adminCidrs"]:
        typer.echo("The Kubernetes API is private. To reach it from outside the VPC, set adminCidrs.")
    typer.echo("\nNext:")
    for command in (
        f"cd {shlex.quote(str(folder))}",
        "pulumi install",
        f"pulumi stack select --create {stack}",
        "pulumi up --policy-pack policy",
    ):
        typer.echo(f"  {command}")
