"""The recall log, and agents' proposals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.verbs.spec import PERIOD, Option, Verb, numbered, split_ids

if TYPE_CHECKING:
    from memkernel.evaluation.recalls import Recall, Recalls
    from memkernel.front import Memory

_FILTERS = (
    Option("agent", "Only this agent's.", "NAME", many=True),
    Option("via", "Only through this interface.", "HOW", True, ("python", "mcp", "hook")),
    Option("task", "Only in this task.", "NAME", many=True),
    *PERIOD,
    Option("containing", "Only queries that hold this.", "TEXT"),
    Option("returned", "Only those that gave the agent this record.", "ID", many=True),
)


def _ids_in(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return options | {n: split_ids(" ".join(options[n])) for n in names if n in options}


def _select(memory: Memory, ids: str, **filters: Any) -> Recalls:
    return memory.recalls(*split_ids(ids), **_ids_in(filters, "returned"))


def _call(memory: Memory, id_: str) -> Recall:
    call: Recall = memory.recalls(id_)[0]
    return call


def _list(memory: Memory, id_: str, **filters: Any) -> Shown:
    calls = _select(memory, id_, **filters)
    return calls[0] if len(split_ids(id_)) == len(calls) == 1 else calls


def _why(memory: Memory, text: str) -> Shown:
    if len(ids := split_ids(text)) != 2:
        raise BadInput("Give a recall and a record, as in: recalls why r17 a204")
    return _call(memory, ids[0]).why(ids[1])


def _replay(
    memory: Memory, id_: str, remember: Sequence[str] | None = None, **options: Any
) -> Shown:
    options = numbered(_ids_in(options, "retire", "restore"), "k")
    return _call(memory, id_).replay(remember=remember, **options).diff()


def _save(memory: Memory, id_: str, to: str = "", **options: Any) -> Shown:
    if not to:
        raise BadInput("save needs --to, as in: recalls save --to gold.csv --expect a877 r17")
    return _call(memory, id_).save_case(to, **_ids_in(options, "expect", "forbid"))


def _promote(memory: Memory, ids: str, to: str = "", why: str = "") -> Shown:
    if not (to and why):
        raise BadInput('promote needs a scope and a reason, as in: --to global --why "..." a17')
    return memory.promote(split_ids(ids), to=to, why=why)


VERBS = (
    Verb("recalls", "List what agents recalled, or show one call.", "[CALL]", _list, _FILTERS),
    Verb("recalls why", "Explain where a record stood in a logged recall.", "CALL ID", _why),
    Verb(
        "recalls replay",
        "Ask a logged query again, and show what differs. Nothing is written.",
        "CALL",
        _replay,
        (
            Option("retire", "As if this record had been retired.", "ID", many=True),
            Option("restore", "As if this record had been restored.", "ID", many=True),
            Option("remember", "As if this had been remembered.", "TEXT", many=True),
            Option("query", "With this query.", "TEXT"),
            Option("k", "With this many hits.", "N"),
            Option("now", "On the store as it is now. Default: as it was then."),
        ),
    ),
    Verb(
        "recalls save",
        "Add a logged recall to a file of labelled questions.",
        "CALL",
        _save,
        (
            Option("to", "A .csv, .tsv or .jsonl file.", "PATH"),
            Option("expect", "A record that it should return.", "ID", many=True),
            Option("forbid", "A record that it must not return.", "ID", many=True),
            Option("group", "A label for the case.", "NAME"),
        ),
    ),
    Verb(
        "recalls forget",
        "Preview erasing logged recalls: these, those that pass the filters, or all.",
        "[CALLS]",
        lambda memory, ids, **filters: _select(memory, ids, **filters).forget(),
        _FILTERS,
    ),
    Verb("proposals", "List what agents ask you to approve.", "", lambda m, _: m.proposals()),
    Verb(
        "proposals approve",
        "Carry out a proposed promotion, or preview a proposed forget.",
        "PROPOSAL",
        lambda memory, id_: memory.approve(id_),
    ),
    Verb("proposals decline", "Drop a proposal.", "PROPOSAL", lambda m, id_: m.decline(id_)),
    Verb(
        "promote",
        "Let atoms apply more widely, or preview copying records to a shared space.",
        "IDS",
        _promote,
        (
            Option("to", "project (out of its task), host, global, or a shared space.", "WHERE"),
            Option("why", "Why it holds there too.", "TEXT"),
        ),
    ),
)
