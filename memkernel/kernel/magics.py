"""The magics. Each is a verb, and %memory takes any verb as its first word."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.core.magic import (
    Magics,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from traitlets import Bool, Int, Unicode, observe

import memkernel
from memkernel.kernel.parsing import parse_line
from memkernel.model.errors import BadInput, MemkernelError
from memkernel.model.magics import MAGICS
from memkernel.model.records import Records, checked_ids
from memkernel.model.views import Listing, Live, Message
from memkernel.verbs import VERBS, Option, Verb, verbs_of
from memkernel.verbs.spec import SPACE, in_space, whole_number

if TYPE_CHECKING:
    from memkernel.front import Memory

Scope = dict[str, Any] | None

FROM = Option("from", "Take the text from this Python variable.", "NAME")
LIVE = Option("live", "Show a widget that searches as you type. With no query, the default.")
OPEN = Verb(
    "open",
    "Use this store for the magics, and return it. With no path, the default store.",
    "[PATH|URL]",
    lambda *_: Message(""),
    (Option("create", "Make the store if there is none."),),
)
CAPTURE = Verb(
    "capture",
    "Store this kernel's cells as turns, and learn from their failures. Alone: say whether.",
    "[on|off]",
    lambda *_: Message(""),
)
SUBCOMMANDS = {"open": OPEN, "capture": CAPTURE} | VERBS
FIRST_WORDS = tuple(dict.fromkeys(name.split()[0] for name in SUBCOMMANDS))


def options_of(verb: Verb) -> list[Option]:
    return [
        *verb.options,
        *[SPACE] * (verb is not CAPTURE),
        *[FROM] * bool(verb.operand),
        *[LIVE] * (verb.name == "recall"),
    ]


def usage(verb: Verb, prefix: str = "%") -> str:
    heading = f"{prefix}{verb.name} {'[options] ' if verb.options else ''}{verb.operand}"
    lines = [verb.summary, "", f"    {heading}".rstrip(), ""]
    for option in options_of(verb):
        choices = f" One of: {', '.join(option.choices)}." if option.choices else ""
        lines.append(f"    {f'{option.flag} {option.value}':<20} {option.help}{choices}")
    if verb.takes_prose:
        lines += ["", "Options come first. The rest is taken as typed; -- ends the options."]
    if others := verbs_of(verb.name):
        lines += ["", *_summaries(others.values())]
    return "\n".join(lines)


def _summaries(verbs: Iterable[Verb]) -> list[str]:
    return [f"    {f'{verb.name} {verb.operand}':<28} {verb.summary}" for verb in verbs]


def _overview() -> str:
    lines = _summaries(SUBCOMMANDS.values())
    return "\n".join(["Work with the store.", "", *lines, "", "%memory VERB --help lists options."])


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
    capture = Bool(False, help="Whether cells are stored as turns.").tag(config=True)
    fixes = Bool(True, help="Whether a known fix is shown under a traceback.").tag(config=True)

    opened: Memory | None = None
    # Kept so that reopening after %config or close() is not affected by %cd.
    _path: str | None = None
    _space: str | None = None
    _folder: Path | None = None

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        for name in (name for name in MAGICS if name in ("memory", *VERBS)):
            self.magics["line"][name] = self.magics["cell"][name] = self._magic(name)

    def _magic(self, name: str) -> Callable[..., Any]:
        def magic(line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
            if name != "memory":
                return self._run(name, line, cell, local_ns)
            first, *rest = line.split(maxsplit=1) or ["status"]
            if first in ("help", "--help", "-h"):
                return print(_overview())
            return self._run(first, "".join(rest), cell, local_ns)

        magic.__name__ = name
        magic.__doc__ = _overview() if name == "memory" else usage(VERBS[name])
        needs_local_scope(no_var_expand(magic))
        return magic

    def current(self) -> Memory:
        """The store that the magics use, opened when it is first needed."""
        if self.opened is None or self.opened.closed:
            return self._open(
                self._path or self.store or None, space=self._space, folder=self._folder
            )
        return self.opened

    @observe("store", "embedder", "zone")
    def _reopen(self, change: dict[str, Any]) -> None:
        self.opened = None
        if change["name"] == "store":
            self._path = self._space = None

    def _run(self, name: str, line: str, cell: str | None, local_ns: Scope) -> Any:
        try:
            verb, line = _verb_named(name, line)
            if line.strip() in ("--help", "-h"):
                return print(usage(verb, "%memory "))
            options, text = parse_line(line, options_of(verb), prose=verb.takes_prose)
            body = (cell or "").strip("\n")
            takes_body = next((option.keyword for option in verb.options if option.body), None)
            operand: Any = text if takes_body else "\n".join(filter(None, [text, body]))
            if "from" in options and takes_body:
                body = self._variable(options.pop("from"), body, local_ns, verb)
            elif "from" in options:
                operand = self._variable(options.pop("from"), operand, local_ns, verb)
            if takes_body and body and options.setdefault(takes_body, body) != body:
                raise BadInput(f"Give --{takes_body} or the cell's body, not both.")
            if verb is OPEN:
                return self._open(operand or None, **options)
            if verb is CAPTURE:
                return self._switch_capture(operand.strip().lower())
            if verb.name == "recall":
                options.setdefault("k", self.k)
                if options.pop("live", False) or not operand.strip():
                    return self._live_recall(operand, options)
            verb.check_operand(operand)
            return verb.run(self.current(), operand, options)
        except MemkernelError as error:
            raise UsageError(str(error)) from None

    def _switch_capture(self, to: str) -> Message:
        if to not in ("", "on", "off"):
            raise BadInput("Write %memory capture on, or %memory capture off.")
        if not (to == "on" or (self.capture and not to)):
            self.capture = False
            return Message("Capture is off.")
        memory = self.current()
        scope = memory._access.place.scope("project")
        self.capture = True
        return Message(f"Capture is on: code and errors go to {scope} in {memory.path}.")

    @contextmanager
    def glancing(self) -> Iterator[Memory | None]:
        """The store if there is one, without making it or keeping it open."""
        if self.opened is not None and not self.opened.closed:
            yield self.opened
            return
        from memkernel.front.locations import store_path, store_url

        location = self._path or self.store or None
        if not (store_url(location) or store_path(location).is_file()):
            yield None
            return
        folder = self._folder or Path.cwd()
        with memkernel.open(location, embedder=None, background=False, folder=folder) as memory:
            yield memory

    def _live_recall(self, query: str, options: dict[str, Any]) -> Any:
        if "why_not" in options:
            raise BadInput("--why-not needs a query, and has no widget. Give one, without --live.")
        memory = in_space(self.current(), options)
        options.pop(SPACE.name, None)
        options["k"] = whole_number(options["k"], "-k")
        result: Listing[Any] = Records(
            [], "Search as you type, in a notebook with a running kernel"
        )
        if query.strip():
            result = memory.recall(query, **options)
        result.live = Live("Recall", memory, {"query": query, **options})
        return result

    def _variable(self, name: str, typed: str, local_ns: Scope, verb: Verb) -> Any:
        assert self.shell
        variables = {**self.shell.user_ns, **(local_ns or {})}
        if typed:
            raise BadInput("Give --from or the text, not both.")
        if name not in variables:
            raise BadInput(f"There is no variable {name}. Define it first.")
        value = variables[name]
        if verb is OPEN or (verb.name == "import" and hasattr(value, "columns")):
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

    def _open(
        self,
        location: Any,
        *,
        create: bool = False,
        space: str | None = None,
        folder: Path | None = None,
    ) -> Memory:
        memory: Memory = location
        folder = folder or Path.cwd()
        if not isinstance(location, memkernel.Memory):
            zone = self.zone or None
            memory = memkernel.open(
                location, create=create, embedder=self.embedder, zone=zone, folder=folder
            )
        memory = memory if space is None else memory.space(space)
        access = memory._access
        self.opened, self._path, self._folder = memory, access.store.driver.address(), folder
        self._space = None if access.wide else access.store.space.name
        return memory


def _verb_named(name: str, line: str) -> tuple[Verb, str]:
    """The verb that a name and perhaps the line's first word make, and the rest of the line."""
    group = verbs_of(name)
    second, *rest = line.split(maxsplit=1) or [""]
    if second in group:
        return group[second], "".join(rest)
    if name in SUBCOMMANDS:
        return SUBCOMMANDS[name], line
    if group:
        raise BadInput(f"{name} needs a verb. Use one of: {', '.join(group)}.")
    close = get_close_matches(name, FIRST_WORDS, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(FIRST_WORDS)}."
    raise BadInput(f"%memory has no verb {name!r}. {advice}")
