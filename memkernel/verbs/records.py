"""Remembering, recalling and tending single records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.records import KINDS, STATED_BY
from memkernel.model.views import Message, Shown, counted
from memkernel.verbs.spec import FILTERS, Option, Verb, numbered, split_ids, whole_number

if TYPE_CHECKING:
    from memkernel.front import Memory


def _tagged(options: dict[str, Any]) -> dict[str, Any]:
    tags = options.pop("tag", None)
    return options | ({"tags": ",".join(tags)} if tags else {})


def _recall(
    memory: Memory, query: str, k: object = 10, why_not: str | None = None, **options: Any
) -> Shown:
    if why_not and "task" in options:
        raise BadInput("--why-not explains a recall with no task. Drop --task.")
    if why_not:
        return memory.why_not(query, why_not, whole_number(k, "-k"), **options)
    return memory.recall(query, whole_number(k, "-k"), **options)


def _remember(memory: Memory, text: str, supersedes: Sequence[str] = (), **options: Any) -> Shown:
    return memory.remember(text, supersedes=split_ids(" ".join(supersedes)), **_tagged(options))


def _edit(
    memory: Memory, text: str, id: str = "", revision: object = None, **options: Any
) -> Shown:
    if not id:
        raise BadInput("edit needs --id, as in: edit --id a17 the new text")
    seen = None if revision is None else whole_number(revision, "--revision")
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
    options = numbered(options, "limit")
    cutoffs = [whole_number(n, "-k") for n in split_ids(" ".join(k))]
    return memory.evaluate(path, k=cutoffs, configs=configs, **options)


def _index(memory: Memory, _: str) -> Shown:
    return Message(f"Embedded {counted(memory.index(), 'passage')}.")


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

VERBS = (
    Verb(
        "recall",
        "Find the memories that best answer a question.",
        "QUERY",
        _recall,
        (
            Option("k", "How many hits. Default: 10.", "N"),
            *FILTERS,
            Option("task", "Look in this task first, and label the wider hits.", "NAME"),
            Option("mode", "Default: hybrid.", "MODE", choices=("hybrid", "keyword")),
            Option("deep", "Rerank the best candidates. Slower, and finds more."),
            Option("half-life", "Favour what is recent, by half at this age: 30d.", "SPAN"),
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
            Option("task", "The task that it belongs to.", "NAME"),
            Option("correct", "Replace the key's value instead of contesting it."),
            Option("supersedes", "Replace this atom.", "ID", many=True),
        ),
    ),
    Verb("status", "Show what the store holds.", "", lambda memory, _: memory.status()),
    Verb("index", "Fetch the model if need be, and embed all that waits.", "", _index),
    Verb("list", "List records.", "", lambda memory, _, **f: memory.records(**f), FILTERS),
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
    Verb("retire", "Hide records, reversibly.", "IDS", lambda m, ids: m.retire(split_ids(ids))),
    Verb(
        "release", "Let records out of quarantine.", "IDS", lambda m, ids: m.release(split_ids(ids))
    ),
    Verb("vote", "Say that a record helped or misled.", "ID up|down", _vote),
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
