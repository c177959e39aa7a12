"""The commands for live agents. They import what they run only when they are called."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from memkernel.cli.commands import SETTINGS, print_result, reporting_errors, store_options
from memkernel.model import limits
from memkernel.model.views import Message, counted

if TYPE_CHECKING:
    from memkernel.agents.settings import Settings

_HOSTS = ("claude-code", "codex", "opencode", "cursor")
_FOLLOWED = ("codex", "opencode")


def _binding() -> list[click.Parameter]:
    return [
        click.Option(
            ["--scope"], multiple=True, help="Bind to these, in place of global, host and project."
        ),
        click.Option(["--read-only"], is_flag=True, help="Offer no writes, and capture nothing."),
        click.Option(["--subagents"], is_flag=True, help="Capture sub-agents' turns too."),
        click.Option(
            ["--log-days"],
            type=click.IntRange(0, limits.LONGEST_RECALL_LOG_DAYS),
            default=limits.RECALL_LOG_DAYS,
            help="How long recalls stay in the log. 0 logs none.",
        ),
    ]


def _folder() -> click.Option:
    return click.Option(["--folder"], metavar="PATH", help="The project's. Default: this folder.")


@contextmanager
def _settings(given: dict[str, Any]) -> Iterator[tuple[Settings, dict[str, Any]]]:
    """The agent's settings, and those of the command line as a whole."""
    from memkernel.agents.settings import Settings

    outer = click.get_current_context().find_root().params
    common = {name: given.pop(name) or outer[name] for name in SETTINGS}
    if given.get("folder") == "${workspaceFolder}":  # Cursor has no folder open.
        given["folder"] = None
    with reporting_errors(common):
        yield Settings(common["store"], common["create"], common["embedder"], **given), common


def _command(*own: click.Parameter, **options: Any) -> Callable[[Any], click.Command]:
    return click.command(params=[*own, *store_options()], **options)


@_command(
    *_binding(),
    _folder(),
    click.Option(["--agent"], metavar="NAME", help="Default: the name that the host gives."),
    click.Option(["--capture"], type=click.Choice(_FOLLOWED), help="Follow this host's files."),
)
def mcp(agent: str | None, capture: str | None, **given: Any) -> None:
    """Serve the store to an agent, over MCP on standard input and output."""
    from memkernel.agents.server import serve

    with _settings(given) as (settings, _):
        serve(settings, agent, capture)


class _Hook(click.Command):
    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*arguments, **options)
        except click.UsageError as error:
            # Status 2 would make Claude Code discard the prompt.
            raise click.ClickException(error.format_message()) from None


@_command(
    click.Argument(["host"], type=click.Choice(("claude-code", *_FOLLOWED))),
    *_binding(),
    _folder(),
    cls=_Hook,
)
def hook(host: str, **given: Any) -> None:
    """Answer a Claude Code event on standard input, or capture another host's new turns now."""
    with _settings(given) as (settings, common):
        if host not in _FOLLOWED:
            gc.disable()  # The process is brief, and its host is waiting.
            from memkernel.agents import hooks

            hooks.run(settings)
        from memkernel.agents.following import sweep

        with settings.open(background=False) as memory:
            access = settings.agent(memory, host, "hook")._access
            stored = 0 if settings.read_only else sweep(access, settings, host)
        print_result(Message(f"Captured {counted(stored, 'turn')}."), common)


@_command(
    click.Argument(["host"], type=click.Choice(_HOSTS)),
    click.Option(["--status"], is_flag=True, help="Say whether it is set up. Exits with 1 if not."),
    click.Option(["--remove"], is_flag=True, help="Take memkernel's entries out."),
    click.Option(["--dry-run"], is_flag=True, help="Only show the change."),
    click.Option(["--yes"], is_flag=True, help="Do not ask at a terminal."),
    click.Option(["--no-capture"], is_flag=True, help="Store no turns."),
    *_binding(),
)
def setup(
    host: str, status: bool, remove: bool, dry_run: bool, yes: bool, no_capture: bool, **given: Any
) -> None:
    """Connect a host to the store. Shows the change, and backs the configuration up."""
    from memkernel.agents import doctor
    from memkernel.agents.setup import installing

    if status and remove:
        raise click.UsageError("Give --status or --remove, not both.")
    with _settings(given) as (settings, common):
        if status:
            checks = doctor.Diagnosis(doctor.host_checks(host, settings, running=False))
            print_result(checks, common)
            sys.exit(any(check.result in ("wrong", "absent") for check in checks))
        installing.refuse_password(settings)
        wanted = installing.wanted_for(host, settings, capture=not no_capture)
        change = installing.change(wanted, remove=remove)
        if not common["json"] or dry_run or not change.edits:
            print_result(change, common)
        asks = sys.stdin.isatty() and sys.stdout.isatty() and not (yes or common["json"])
        if change.edits and not dry_run and (not asks or click.confirm("Make this change?")):
            print_result(change.apply(), common)


@_command()
def doctor(**given: Any) -> None:
    """Say what is installed, what answers, and what is wrong. Exits with 1 if anything is."""
    from memkernel.agents.doctor import diagnose

    with _settings(given) as (settings, common):
        print_result(diagnosis := diagnose(settings), common)
    sys.exit(bool(diagnosis.wrong))


COMMANDS = [mcp, hook, setup, doctor]
