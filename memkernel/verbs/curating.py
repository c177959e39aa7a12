"""Changing records in bulk, and looking at the past."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.verbs.spec import LABEL_FILTERS, PERIOD, Option, Verb, split_ids

if TYPE_CHECKING:
    from memkernel.front import Memory


def _selected(text: str) -> list[list[str]]:
    """Groups of ids, with a slash between them."""
    groups = [ids for group in text.split("/") if (ids := split_ids(group))]
    if text.strip() and not groups:
        raise BadInput("There is no id among that. Ids look like a17.")
    return groups


def _keeping(options: dict[str, Any]) -> dict[str, Any]:
    if keep := split_ids(" ".join(options.pop("keep", ()))):
        options["keep"] = keep if len(keep) > 1 else keep[0]
    return options


def _correct(memory: Memory, text: str, id: Sequence[str] = ()) -> Shown:
    if not id:
        raise BadInput("plan correct needs --id, as in: plan correct --id a17 the right text")
    return memory.plan_correct(split_ids(" ".join(id)), text)


def _revise(
    memory: Memory,
    codes: str,
    without: Sequence[str] = (),
    questions: str | None = None,
    text: Sequence[str] | None = None,
) -> Shown:
    first, *others = (memory.plan(code, text=text) for code in split_ids(codes) or [codes])
    plan = sum(others, first)
    if without:
        plan = plan.without(split_ids(" ".join(without)))
    return plan.impact(questions) if questions else plan


def _diff(memory: Memory, times: str, to: str | None = None, **filters: Any) -> Shown:
    words = times.split()
    # A time can have spaces, so two are told apart only if each is a word that starts like one.
    if to is None and len(words) == 2 and all(map(_ONE_WORD_TIME.fullmatch, words)):
        return memory.diff(*words, **filters)
    return memory.diff(times, to or "now", **filters)


_ONE_WORD_TIME = re.compile(r"\d{4}-\d\d-\d\d\S*|\d+[smhdw]|now|today|yesterday")
_FILTERS = (*LABEL_FILTERS, *PERIOD)
_KEEP = Option("keep", "The record that stays: its id, oldest or newest.", "ID", many=True)
_TEXT = Option(
    "text", "The plan's new text or scope, if another process made it.", "TEXT", many=True
)

VERBS: tuple[Verb, ...] = (
    Verb(
        "plan retire",
        "Preview hiding some ids, or all that passes a filter.",
        "[IDS]",
        lambda memory, ids, **filters: memory.plan_retire(*_selected(ids), **filters),
        _FILTERS,
    ),
    Verb(
        "plan merge",
        "Preview merging records into one. A slash starts another group.",
        "[IDS]",
        lambda memory, ids, **options: memory.plan_merge(*_selected(ids), **_keeping(options)),
        (_KEEP, *_FILTERS),
    ),
    Verb(
        "plan resolve",
        "Preview settling a conflict for one of its records.",
        "[IDS]",
        lambda memory, ids, **options: memory.plan_resolve(*_selected(ids), **_keeping(options)),
        (_KEEP, *_FILTERS),
    ),
    Verb(
        "plan correct",
        "Preview replacing an atom by the right text.",
        "TEXT",
        _correct,
        (Option("id", "The atom to correct.", "ID", many=True),),
    ),
    Verb(
        "plan rescope",
        "Preview moving records to another scope.",
        "[IDS]",
        lambda memory, ids, **options: memory.plan_rescope(*_selected(ids), **options),
        (Option("to", "The scope to move them to.", "SCOPE"), *_FILTERS),
    ),
    Verb(
        "plan revert",
        "Preview taking back what one source or run wrote.",
        "",
        lambda memory, _, **run: memory.plan_revert(**run),
        (
            Option("source", "What came from this source.", "SOURCE"),
            Option("session", "What came from this session.", "SESSION"),
            Option("actor", "What was written by person, import or agent:NAME.", "ACTOR"),
            Option("since", "Only what the store learned from this time on.", "TIME"),
            Option("until", "Only what it learned up to this time.", "TIME"),
        ),
    ),
    Verb(
        "plan show",
        "Show a waiting plan. Several codes make one plan of them.",
        "CODES",
        _revise,
        (
            Option("without", "Make a plan that leaves these records alone.", "ID", many=True),
            Option("questions", "Show which of these labelled questions lose evidence.", "PATH"),
            _TEXT,
        ),
    ),
    Verb(
        "confirm",
        "Apply the plan that has this code.",
        "CODE",
        lambda memory, code, **options: memory.confirm(code, **options),
        (_TEXT,),
    ),
    Verb("batches", "List the changes that can be undone.", "", lambda m, _: m.batches()),
    Verb("undo", "Take back a batch, keeping later edits.", "CODE", lambda m, code: m.undo(code)),
    Verb("at", "Give the store as it was known then, to read.", "TIME", lambda m, time: m.at(time)),
    Verb(
        "diff",
        "Show what changed since a time, or between two.",
        "TIME [TIME]",
        _diff,
        (Option("to", "The second time. Default: now.", "TIME"), *LABEL_FILTERS),
    ),
    Verb(
        "trace",
        "Show when a record and its near copies were written, and given to agents.",
        "ID",
        lambda memory, id_: memory.trace_copies(id_),
    ),
    Verb(
        "timeline",
        "Count changes over time, with their actors and sources.",
        "",
        lambda memory, _, **options: memory.timeline(**options),
        (
            Option("by", "The period.", "UNIT", choices=("hour", "day", "week", "month", "year")),
            *_FILTERS,
        ),
    ),
)
