"""The operator's commands for a team's database."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from memkernel.cli.commands import reporting_errors
from memkernel.model.addresses import is_url, without_password
from memkernel.model.errors import BadInput
from memkernel.model.views import counted


@contextmanager
def _operating(url: str) -> Iterator[str]:
    from memkernel.store import postgres

    with reporting_errors({"json": False}):
        if not is_url(url):
            raise BadInput("Give the database's URL, as in postgresql://NAME@HOST/DATABASE.")
        postgres.require_psycopg()
        yield without_password(url)


@click.group()
def team() -> None:
    """Prepare and run a team's PostgreSQL store. Each URL is the operator's."""


@team.command()
@click.argument("url")
def init(url: str) -> None:
    """Prepare a database, or bring it up to this version."""
    with _operating(url) as location:
        from memkernel.store.postgres import operating

        done = "is prepared" if operating.init(url) else "was prepared already"
    click.echo(f"{location} {done}. Enrol each person with: memkernel team add-user URL NAME")


@team.command("add-user")
@click.argument("url")
@click.argument("name")
def add_user(url: str, name: str) -> None:
    """Enrol an existing database role, and give it a personal space."""
    with _operating(url):
        from memkernel.store.postgres import operating

        is_new, unbound = operating.add_user(url, name)
    click.echo(f"Enrolled {name}." if is_new else f"{name} was enrolled already.")
    if unbound:
        click.echo(
            f"{name} has privileges on the server that reach every space, personal ones too. "
            "For daily work, enrol a plain role.",
            err=True,
        )


@team.command("remove-user")
@click.argument("url")
@click.argument("name")
@click.option("--confirm", metavar="NAME", help="The name again, to go on.")
def remove_user(url: str, name: str, confirm: str | None) -> None:
    """Preview removing a user, and erasing their personal space."""
    with _operating(url):
        from memkernel.store.postgres import operating

        if confirm not in (None, name):
            raise BadInput("--confirm takes the same name again. Nothing was changed.")
        records, orphans = operating.remove_user(url, name, confirmed=bool(confirm))
    space = f"{name}'s personal space, with {counted(records, 'record')}"
    click.echo(f"Erased {space}." if confirm else f"This erases {space}, and cannot be undone.")
    if orphans:
        click.echo(f"Having no other owner, these pass to you: {', '.join(orphans)}.")
    click.echo(
        "Their rows leave the server's files with: memkernel team purge URL"
        if confirm
        else f"Nothing has changed yet. To go on, add: --confirm {name}"
    )


@team.command()
@click.argument("url")
def purge(url: str) -> None:
    """Rewrite the tables without their deleted rows. Users wait while each is rewritten."""
    with _operating(url):
        from memkernel.store.postgres import purging

        done = purging.purge(url)
    click.echo(f"Rewrote {counted(done.tables, 'table')} without their deleted rows.")
    click.echo(
        f"The write-ahead log may still hold them: {done.log_obstacle}."
        if done.log_obstacle
        else "Overwrote the write-ahead log."
    )
    beyond = ["backups", *["the WAL archive"] * done.archives]
    beyond += [f"the WAL of {counted(done.replicas, 'replica')}"] * bool(done.replicas)
    click.echo(f"Not reached: {', '.join(beyond)}, and blocks below the file system.")
