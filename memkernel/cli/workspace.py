"""The commands that start JupyterLab."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

import memkernel
from memkernel.cli.commands import reporting_errors
from memkernel.model.errors import EmbedderError

_PASSING_ON = {"ignore_unknown_options": True}


def _before_the_verb() -> dict[str, Any]:
    """The options that stood there. An embedder is passed on to the server and its kernels."""
    given = click.get_current_context().find_root().params
    if given["embedder"]:
        os.environ["MEMKERNEL_EMBEDDER"] = given["embedder"]
    return given


@click.command(context_settings=_PASSING_ON)
@click.option("--fresh", is_flag=True, help="Start again. The old demo is renamed, not deleted.")
@click.option("--no-open", is_flag=True, help="Build it, and do not start JupyterLab.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[FOLDER] [LAB OPTIONS]")
def demo(fresh: bool, no_open: bool, arguments: tuple[str, ...]) -> None:
    """Open the tour in JupyterLab, on an invented store in a folder of its own."""
    from memkernel.demo import folder as demo_folder
    from memkernel.demo import lab as jupyterlab

    if _before_the_verb()["store"] or any(a.partition("=")[0] == "--store" for a in arguments):
        raise click.UsageError("The demo has its own store. For yours, use: memkernel lab --store")
    folder = demo_folder.default_folder()
    if arguments and not arguments[0].startswith("-"):
        folder, arguments = Path(arguments[0]).expanduser().resolve(), arguments[1:]
    if no_open and arguments:
        raise click.UsageError(f"--no-open starts no JupyterLab to take {arguments[0]}. Drop one.")
    store = folder / demo_folder.STORE
    with reporting_errors({}):
        if fresh and (earlier := demo_folder.set_aside(folder)):
            click.echo(f"The earlier demo is now {earlier}.")
        if demo_folder.prepare(folder):
            click.echo(f"Built the demo in {folder}.")
        else:
            click.echo(f"The demo in {folder} is as you left it. --fresh starts again.")
        if no_open:
            return _embed(store)
        memkernel.open(store, background=False).close()  # A damaged store fails here, in one line.
    # The model is fetched and run while JupyterLab starts, so that the tour waits for neither.
    finish = [sys.executable, "-P", "-m", "memkernel", "demo", str(folder), "--no-open"]
    subprocess.Popen(finish, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    jupyterlab.start(str(store), jupyterlab.demo_settings(folder), arguments)


def _embed(store: Path) -> None:
    with memkernel.open(store, background=False) as memory:
        try:
            memory.index(progress=False, adopt=False)
        except EmbedderError as error:
            click.echo(f"{error} Until then, recall ranks by keyword.", err=True)


@click.command(context_settings=_PASSING_ON)
@click.option("--store", metavar="PATH|URL", help="Default: MEMKERNEL_STORE, else your own.")
@click.option("--create", is_flag=True, help="Make the store if there is none.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[LAB OPTIONS]")
def lab(store: str | None, create: bool, arguments: tuple[str, ...]) -> None:
    """Start JupyterLab on your store."""
    from memkernel.demo import lab as jupyterlab

    outer = _before_the_verb()
    store, create = outer["store"] if store is None else store, create or outer["create"]
    # Opened here, so that a mistyped path fails at once, and a relative one holds in any folder.
    with reporting_errors({}), memkernel.open(store, create=create, background=False) as memory:
        # With none named, the workspace's own setting applies.
        named = store or os.environ.get("MEMKERNEL_STORE")
        path = memory._access.store.driver.address() if named else ""
    jupyterlab.start(path, jupyterlab.NO_REQUESTS, arguments)


COMMANDS: list[click.Command] = [demo, lab]
