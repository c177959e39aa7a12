"""One command for each verb."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import click

import memkernel
from memkernel.model import disk
from memkernel.model.addresses import without_password
from memkernel.model.errors import EmbedderError, MemkernelError
from memkernel.model.views import Shown
from memkernel.verbs import VERBS, Option, Verb, verbs_of
from memkernel.verbs.spec import SPACE, in_space

if TYPE_CHECKING:
    from memkernel.front import Memory

SETTINGS = ("store", "create", "embedder", "json")


def store_options() -> list[click.Parameter]:
    """Options that may stand before the verb or after it."""
    return [
        click.Option(["--store"], metavar="PATH|URL", help="Default: MEMKERNEL_STORE, else yours."),
        click.Option(["--create"], is_flag=True, help="Make the store if there is none."),
        click.Option(["--embedder"], metavar="MODEL", help="A name, folder, URL#MODEL, or none."),
        click.Option(["--json"], is_flag=True, help="Print JSON."),
    ]


class _Program(click.Group):
    """Only the verb that is run is made into a command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *(name.split()[0] for name in VERBS)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            known = self.list_commands(ctx)
            # For a mistyped name all are made, so that click can suggest one.
            for name in [cmd_name] if cmd_name in known else set(known) - set(self.commands):
                self.add_command(_Family(name) if verbs_of(name) else _command(VERBS[name]))
        return self.commands.get(cmd_name)


@click.group(
    cls=_Program, params=store_options(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(memkernel.__version__, prog_name="memkernel")
def main(**settings: Any) -> None:
    """Remember, recall and forget. Give - in place of a text to read it from standard input."""


def _parameter(option: Option) -> click.Option:
    return click.Option(
        [*dict.fromkeys([option.flag, f"--{option.name}"]), option.keyword],
        is_flag=not option.value or None,
        multiple=option.many,
        metavar="|".join(option.choices) or option.value or None,
        help=option.help,
    )


def _command(verb: Verb) -> click.Command:
    def run(words: tuple[str, ...] = (), no_index: bool = False, **given: Any) -> None:
        outer = click.get_current_context().find_root().params
        settings = {name: given.pop(name) or outer[name] for name in SETTINGS}
        options = {name: v for name, v in given.items() if v not in (None, False, ())}
        with reporting_errors(settings):
            text = _standard_input() if words == ("-",) else " ".join(words)
            if words and not text.strip():
                raise click.ClickException("The text is empty. Give some.")
            verb.check_operand(text)
            for option in verb.options:
                if option.body and options.get(option.keyword) == "-":
                    options[option.keyword] = _standard_input()
            with memkernel.open(
                settings["store"],
                create=settings["create"],
                embedder=settings["embedder"] or "default",
                background=False,
            ) as memory:
                result = verb.run(memory, text, options)
                print_result(result, settings)
                own = in_space(memory, options)
                result = _follow_up(verb, own, result, settings, index=not no_index)
            sys.exit(verb.exit_status(result, options))

    parameters: list[click.Parameter] = [*map(_parameter, (*verb.options, SPACE)), *store_options()]
    if verb.operand:
        parameters.append(click.Argument(["words"], nargs=-1, metavar=verb.operand))
    if verb.name == "import":
        parameters.append(click.Option(["--no-index"], is_flag=True, help="Do not embed it now."))
    return click.Command(verb.name.split()[-1], callback=run, params=parameters, help=verb.summary)


@contextmanager
def reporting_errors(settings: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly on this.
    except (MemkernelError, OSError) as error:
        said = str(error)
        if isinstance(error, OSError):
            said = disk.cannot("use", error.filename or "a file", error)
        if settings.get("json"):
            click.echo(json.dumps({"error": type(error).__name__, "message": said}))
        raise click.ClickException(_for_shell(said)) from None


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.ClickException("Standard input is not UTF-8. Convert it first.") from None


def _for_shell(text: str, store: str | None = None) -> str:
    program = (
        f"memkernel --store {shlex.quote(without_password(store))} " if store else "memkernel "
    )
    return text.replace("%memory ", program).replace("%forget ", f"{program}forget ")


def _in_json(moment: date) -> str:
    return moment.isoformat()


def print_result(result: Shown, settings: dict[str, Any]) -> None:
    if settings["json"]:
        click.echo(json.dumps(result.data(), default=_in_json, indent=2))
        return
    view = result.view()
    view.command = _for_shell(view.command, settings["store"])
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(view.text().encode(encoding, "backslashreplace").decode(encoding))


@runtime_checkable
class _Offer(Protocol):
    """A plan that a person at a terminal can apply at once."""

    @property
    def question(self) -> str | None: ...
    def apply(self) -> Shown: ...


def _follow_up(
    verb: Verb, memory: Memory, result: Shown, settings: dict[str, Any], *, index: bool
) -> Shown:
    """Returns the result, or what came of it if it was a plan and was applied."""
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty() and not settings["json"]
    if at_terminal and isinstance(result, _Offer) and (q := result.question) and click.confirm(q):
        print_result(result := result.apply(), settings)
    # A command has no background in which to embed later.
    if verb.name == "import" and index:
        try:
            memory.index(adopt=False)
        except EmbedderError as error:
            click.echo(f"Imported, and searchable by keyword. {error}", err=True)
    return result


class _Family(click.Group):
    """The verbs that share a first word. Without a second, the first is itself the verb."""

    def __init__(self, name: str) -> None:
        commands = [_command(verb) for verb in verbs_of(name).values()]
        self._plain = _command(VERBS[name]) if name in VERBS else None
        super().__init__(name, commands, help=", ".join(verbs_of(name)).capitalize() + ".")
        if self._plain:
            self.help = self._plain.help
            self._plain.epilog = f"Also: memkernel {name} {' | '.join(self.commands)}"

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> click.Context:
        if self._plain and not (args and args[0] in self.commands):
            return self._plain.make_context(info_name, args, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)
