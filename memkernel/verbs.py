"""Each verb's options, defined once for the magics and the command line.

Values are validated by the library, so that Python callers get the same errors.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import ID, KINDS, STATED_BY, STATUSES, TYPES
from memkernel.model.views import Message, Shown, counted

if TYPE_CHECKING:
    from memkernel.front import Memory


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    # What stands for the value in help. A flag has none.
    value: str = ""
    many: bool = False
    choices: Sequence[str] = ()

    @property
    def flag(self) -> str:
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name}"

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_")


@dataclass(frozen=True)
class Verb:
    name: str
    summary: str
    # What the rest of the line is: TEXT, QUERY, PATH, ID, IDS, or nothing. Brackets: optional.
    operand: str
    action: Callable[..., Shown]
    options: Sequence[Option] = ()

    @property
    def takes_prose(self) -> bool:
        return "TEXT" in self.operand or "QUERY" in self.operand

    def run(self, memory: Memory, text: str, options: dict[str, Any]) -> Shown:
        self.check_operand(text)
        return self.action(memory, text, **options)

    def check_operand(self, text: str) -> None:
        if text.strip() and not self.operand:
            raise BadInput(f"{self.name} takes only options. Remove the rest.")
        if not text.strip() and self.operand and not self.operand.startswith("["):
            raise BadInput(f"{self.name} needs {self.operand} after its options.")


def _ids(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _number(typed: Any, name: str) -> Any:
    if isinstance(typed, str) and not (typed.isascii() and typed.isdigit() and len(typed) < 19):
        raise BadInput(f"{name} must be a whole number, not {typed!r}.")
    return int(typed)


def _tagged(options: dict[str, Any]) -> dict[str, Any]:
    tags = options.pop("tag", None)
    return options | ({"tags": ",".join(tags)} if tags else {})


def _recall(
    memory: Memory, query: str, k: object = 10, why_not: str | None = None, **options: Any
) -> Shown:
    if why_not:
        return memory.why_not(query, why_not, _number(k, "-k"), **options)
    return memory.recall(query, _number(k, "-k"), **options)


def _remember(memory: Memory, text: str, supersedes: Sequence[str] = (), **options: Any) -> Shown:
    return memory.remember(text, supersedes=_ids(" ".join(supersedes)), **_tagged(options))


def _forget(memory: Memory, text: str, **options: Any) -> Shown:
    if "confirm" in options or "unblock" in options:
        if text.strip() or len(options) > 1:
            raise BadInput("--confirm and --unblock take a plan's code and nothing else.")
        if "confirm" in options:
            return memory.confirm(options["confirm"])
        return Message(f"Lifted {counted(memory.unblock(options['unblock']), 'tombstone')}.")
    as_phrase = options.pop("phrase", False)
    options["block"] = not options.pop("no_block", False)
    ids = _ids(text)
    if not as_phrase and re.match(rf"(?:{ID.pattern}[\s,]+)+#", text):
        raise BadInput("A magic's line has no comments. Remove the #, or put --phrase first.")
    if ids and not as_phrase and all(ID.fullmatch(id_) for id_ in ids):
        try:
            return memory.forget(ids, **options)
        except NotFound as error:
            raise NotFound(f"{error} If those are words, put --phrase before them.") from None
    if ids or as_phrase:
        options["phrase"] = text
    return memory.forget(**options)


def _edit(
    memory: Memory, text: str, id: str = "", revision: object = None, **options: Any
) -> Shown:
    if not id:
        raise BadInput("edit needs --id, as in: edit --id a17 the new text")
    seen = None if revision is None else _number(revision, "--revision")
    return memory.edit(id, text if text.strip() else None, revision=seen, **_tagged(options))


def _vote(memory: Memory, text: str) -> Shown:
    words = text.lower().split()
    directions = [word for word in words if word in ("up", "down")]
    if len(words) != 2 or len(directions) != 1:
        raise BadInput("Give an id and a direction, as in: vote a17 up")
    words.remove(directions[0])
    return memory.vote(words[0], directions[0])


def _evaluate(
    memory: Memory, path: str, k: Sequence[str] = ("1", "5", "10"), **options: Any
) -> Shown:
    configs: dict[str, Any] = {"default": {}, "keyword": {"mode": "keyword"}}
    if options.pop("deep", False):
        configs["deep"] = {"deep": True}
    if "limit" in options:
        options["limit"] = _number(options["limit"], "--limit")
    cutoffs = [_number(n, "-k") for n in _ids(" ".join(k))]
    return memory.evaluate(path, k=cutoffs, configs=configs, **options)


def _index(memory: Memory, _: str) -> Shown:
    return Message(f"Embedded {counted(memory.index(), 'passage')}.")


_FILTERS = (
    Option("type", "Only records of this type.", "TYPE", many=True, choices=TYPES),
    Option("kind", "Only atoms of this kind.", "KIND", many=True, choices=KINDS),
    Option("scope", "Only this scope: global, project, host, or a name.", "SCOPE", many=True),
    Option("tag", "Only records with this tag.", "TAG", many=True),
    Option("speaker", "Only what this speaker said.", "NAME", many=True),
    Option("source", "Only records from this source.", "SOURCE", many=True),
    Option(
        "status",
        "Only this status. Default: current and contested.",
        "STATUS",
        many=True,
        choices=(*STATUSES, "all"),
    ),
    Option("since", "From this time on: 2026-03-01, yesterday, 30d.", "TIME"),
    Option("until", "Up to this time. A date includes its whole day.", "TIME"),
)
_ATOM = (
    Option("kind", "What sort of statement it is. Default: fact.", "KIND", choices=KINDS),
    Option("key", "What it is the value of. A key has one current value in a scope.", "KEY"),
    Option("why", "The reason.", "TEXT"),
    Option("tag", "A tag. Repeat the option for more.", "TAG", many=True),
    Option("scope", "Where it applies. Default: this git project, else global.", "SCOPE"),
    Option("at", "When it was observed. Default: now.", "TIME"),
    Option("expires", "When it stops being recalled: 1h, 7d, 2027-06-30.", "TIME"),
    Option("stated-by", "Who stated it.", "WHO", choices=STATED_BY),
    Option("quote", "The words that it rests on.", "TEXT"),
    Option("source", "A name for where it came from.", "SOURCE"),
    Option("source-id", "Its id in that source.", "ID"),
)

_ALL = (
    Verb(
        "recall",
        "Find the memories that best answer a question.",
        "QUERY",
        _recall,
        (
            Option("k", "How many hits. Default: 10.", "N"),
            *_FILTERS,
            Option("mode", "Default: hybrid.", "MODE", choices=("hybrid", "keyword")),
            Option("deep", "Rerank the best candidates. Slower, and finds more."),
            Option("why-not", "Explain where this record stands for the query.", "ID"),
        ),
    ),
    Verb(
        "remember",
        "Store a statement.",
        "TEXT",
        _remember,
        (
            *_ATOM,
            Option("correct", "Replace the key's value instead of contesting it."),
            Option("supersedes", "Replace this atom.", "ID", many=True),
        ),
    ),
    Verb(
        "forget",
        "Preview the erasure of some ids or of a phrase. Only --confirm erases.",
        "[IDS or TEXT]",
        _forget,
        (
            Option("confirm", "Apply the plan that has this code.", "CODE"),
            Option("scope", "Only in this scope. With no phrase, all of it.", "SCOPE", many=True),
            Option("source", "Everything from this source.", "SOURCE", many=True),
            Option("phrase", "The text is a phrase, even if it looks like ids."),
            Option("no-block", "Let the phrase be stored again later."),
            Option("unblock", "Lift the tombstones of the plan that has this code.", "CODE"),
        ),
    ),
    Verb("status", "Show what the store holds.", "", lambda memory, _: memory.status()),
    Verb(
        "import",
        "Import a file or folder.",
        "PATH",
        lambda memory, path, **options: memory.import_(path, **options),
        (
            Option("format", "Default: recognised.", "FORMAT", choices=("claude-code", "locomo")),
            Option("scope", "Put everything in this scope.", "SCOPE"),
            Option("subagents", "Include sub-agents' turns."),
        ),
    ),
    Verb("index", "Fetch the model if need be, and embed all that waits.", "", _index),
    Verb("list", "List records.", "", lambda memory, _, **f: memory.records(**f), _FILTERS),
    Verb("show", "Show one record in full.", "ID", lambda memory, id_: memory.get(id_)),
    Verb("history", "Show a record's revisions.", "ID", lambda memory, id_: memory.history(id_)),
    Verb(
        "edit",
        "Write a new revision of an atom.",
        "[TEXT]",
        _edit,
        (
            Option("id", "The atom to edit.", "ID"),
            Option("revision", "Fail unless the atom is still at this revision.", "N"),
            *_ATOM,
        ),
    ),
    Verb("pick", "Settle a conflict for this value.", "ID", lambda memory, id_: memory.pick(id_)),
    Verb("retire", "Hide records, reversibly.", "IDS", lambda m, ids: m.retire(_ids(ids))),
    Verb("restore", "Undo a retiring or superseding.", "IDS", lambda m, ids: m.restore(_ids(ids))),
    Verb("release", "Let records out of quarantine.", "IDS", lambda m, ids: m.release(_ids(ids))),
    Verb("vote", "Say that a record helped or misled.", "ID up|down", _vote),
    Verb("receipt", "Show a forget's receipt.", "CODE", lambda memory, code: memory.receipt(code)),
    Verb(
        "evaluate",
        "Score recall on a file of labelled questions.",
        "PATH",
        _evaluate,
        (
            Option("k", "A cut-off. Default: 1, 5 and 10.", "N", many=True),
            Option("deep", "Score deep recall too."),
            Option("unit", "What counts as found.", "UNIT", choices=("record", "session")),
            Option("limit", "Ask only this many questions.", "N"),
        ),
    ),
)
VERBS = {verb.name: verb for verb in _ALL}
