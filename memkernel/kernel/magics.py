"""%recall, %remember, %forget and %memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from IPython.core.error import UsageError
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from traitlets import Int, Unicode, observe

import memkernel
from memkernel.kernel.parsing import parse_line
from memkernel.model.errors import BadInput, MemkernelError
from memkernel.model.records import checked_ids
from memkernel.model.views import Message
from memkernel.verbs import VERBS, Option, Verb

if TYPE_CHECKING:
    from memkernel.front import Memory
    from memkernel.text.phrases import Matcher

Magic = TypeVar("Magic", bound=Callable[..., Any])
Scope = dict[str, Any] | None

FROM = Option("from", "Take the text from this Python variable.", "NAME")
OPEN = Verb(
    "open",
    "Use this store for the magics, and return it. With no path, the default store.",
    "[PATH]",
    lambda *_: Message(""),
    (Option("create", "Make the store if there is none."),),
)
SUBCOMMANDS = {"open": OPEN} | VERBS


def options_of(verb: Verb) -> list[Option]:
    return [*verb.options, FROM] if verb.operand else list(verb.options)


def usage(verb: Verb, prefix: str = "%") -> str:
    heading = f"{prefix}{verb.name} {'[options] ' if verb.options else ''}{verb.operand}"
    lines = [verb.summary, "", f"    {heading}".rstrip(), ""]
    for option in options_of(verb):
        choices = f" One of: {', '.join(option.choices)}." if option.choices else ""
        lines.append(f"    {f'{option.flag} {option.value}':<20} {option.help}{choices}")
    if verb.takes_prose:
        lines += ["", "Options come first. The rest is taken as typed; -- ends the options."]
    return "\n".join(lines)


def _overview() -> str:
    lines = [f"    {f'{v.name} {v.operand}':<22} {v.summary}" for v in SUBCOMMANDS.values()]
    return "\n".join(["Work with the store.", "", *lines, "", "%memory VERB --help lists options."])


def _magic(documentation: str) -> Callable[[Magic], Magic]:
    def register(method: Magic) -> Magic:
        method.__doc__ = documentation
        line_cell_magic(needs_local_scope(no_var_expand(method)))
        return method

    return register


@magics_class
class MemoryMagics(Magics):
    store = Unicode(help="The store to open. Empty: MEMKERNEL_STORE, else the default store.").tag(
        config=True
    )
    embedder = Unicode(
        "default", help="A model's name or folder, an endpoint as URL#MODEL, or none."
    ).tag(config=True)
    zone = Unicode(help="An IANA time zone. Empty: MEMKERNEL_ZONE, else this machine's.").tag(
        config=True
    )
    k = Int(10, min=1, help="How many hits %recall returns.").tag(config=True)

    opened: Memory | None = None
    # Kept so that reopening after %config or close() is not affected by %cd.
    _path: str | None = None
    _folder: Path | None = None

    @_magic(usage(VERBS["recall"]))
    def recall(self, line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
        return self._run("recall", line, cell, local_ns)

    @_magic(usage(VERBS["remember"]))
    def remember(self, line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
        return self._run("remember", line, cell, local_ns)

    @_magic(usage(VERBS["forget"]))
    def forget(self, line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
        return self._run("forget", line, cell, local_ns)

    @_magic(_overview())
    def memory(self, line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
        name, *rest = line.split(maxsplit=1) or ["status"]
        if name in ("help", "--help", "-h"):
            return print(_overview())
        return self._run(name, "".join(rest), cell, local_ns)

    def current(self) -> Memory:
        """The store that the magics use, opened when it is first needed."""
        if self.opened is None or self.opened.closed:
            return self._open(self._path or self.store or None, folder=self._folder)
        return self.opened

    @observe("store", "embedder", "zone")
    def _reopen(self, change: dict[str, Any]) -> None:
        self.opened = None
        if change["name"] == "store":
            self._path = None

    def _run(self, name: str, line: str, cell: str | None, local_ns: Scope) -> Any:
        try:
            verb = _verb_named(name)
            if line.strip() in ("--help", "-h"):
                return print(usage(verb, "%memory "))
            options, text = parse_line(line, options_of(verb), prose=verb.takes_prose)
            operand: Any = "\n".join(filter(None, [text, (cell or "").strip("\n")]))
            if "from" in options:
                operand = self._variable(options.pop("from"), operand, local_ns, verb)
            if verb is OPEN:
                return self._open(operand or None, **options)
            verb.check_operand(operand)
            if verb.name == "recall":
                options.setdefault("k", self.k)
            return verb.run(self.current(), operand, options)
        except MemkernelError as error:
            raise UsageError(str(error)) from None

    def _variable(self, name: str, typed: str, local_ns: Scope, verb: Verb) -> Any:
        assert self.shell
        variables = {**self.shell.user_ns, **(local_ns or {})}
        if typed:
            raise BadInput("Give --from or the text, not both.")
        if name not in variables:
            raise BadInput(f"There is no variable {name}. Define it first.")
        value = variables[name]
        if verb is OPEN:
            return value
        if "ID" in verb.operand and not isinstance(value, str):
            if ids := checked_ids(value):
                return " ".join(ids)
        elif isinstance(value, str) or hasattr(value, "__fspath__"):
            if str(value).strip():
                return str(value)
        else:
            raise BadInput(f"{name} is a {type(value).__name__}, not text. Convert it first.")
        # An empty text must not widen "%forget --scope x --from name" to the whole scope.
        raise BadInput(f"{name} is empty. Give it a value first.")

    def _open(self, location: Any, *, create: bool = False, folder: Path | None = None) -> Memory:
        memory: Memory = location
        folder = folder or Path.cwd()
        if not isinstance(location, memkernel.Memory):
            zone = self.zone or None
            memory = memkernel.open(
                location, create=create, embedder=self.embedder, zone=zone, folder=folder
            )
        if self._history_copies not in memory._witnesses:
            memory._witnesses.append(self._history_copies)
        self.opened, self._path, self._folder = memory, memory.path, folder
        return memory

    def _history_copies(self, matcher: Matcher) -> Iterator[str]:
        assert self.shell
        history = self.shell.history_manager
        seen = [*history.input_hist_raw, *history.output_hist_reprs.values()] if history else []
        if any(map(matcher.found_in, seen)):
            yield (
                "It was typed or shown in this kernel. Delete those cells and outputs, restart "
                "the kernel, and run `ipython history clear`."
            )


def _verb_named(name: str) -> Verb:
    if name in SUBCOMMANDS:
        return SUBCOMMANDS[name]
    close = get_close_matches(name, SUBCOMMANDS, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(SUBCOMMANDS)}."
    raise BadInput(f"%memory has no verb {name!r}. {advice}")
