"""Commitments."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memkernel.model.commitments import STATES
from memkernel.model.deadlines import readings
from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.verbs.exporting import OVERWRITE
from memkernel.verbs.spec import Option, Verb, split_ids

if TYPE_CHECKING:
    from memkernel.front import Memory

_DATE_WORDS = 4
_SCOPE = Option("scope", "Only this scope.", "SCOPE", many=True)
_FILTERS = (
    Option("state", "Default: open.", "STATE", choices=(*STATES, "all")),
    Option("owner", "Only this owner's: you, agent, or a name.", "WHO"),
    Option("project", "Only this project's.", "NAME"),
    Option("overdue", "Only what is overdue."),
    _SCOPE,
)
_TRIGGER = Option("trigger", "The event that it waits for, in place of a date.", "TEXT")
_TERMS = (
    Option("due", 'When: "Friday 5pm", "in two weeks", 2026-11-06.', "WHEN"),
    _TRIGGER,
    Option("owner", "Who owes it: you (the default), agent, or who you wait on.", "WHO"),
    Option("project", "The project that it is for.", "NAME"),
    Option("link", "Its address in a tracker.", "URL"),
)


def _list(memory: Memory, _: str, **filters: Any) -> Shown:
    return memory.commitments(**filters)


def _runs_on(memory: Memory, due: str, what: str) -> bool:
    """Whether the text starts with the rest of a date that was not quoted."""
    clock, words = memory._access.clock, what.split()[:_DATE_WORDS]
    starts = [" ".join(words[: n + 1]) for n in range(len(words))]
    if readings(due, clock):
        # "Morning papers" and "3 letters" start a text.
        starts = [own for own in starts if not (" " in due or own[0].isupper() or own.isdigit())]
    return any(readings(f"{due} {start}", clock) for start in starts)


def _add(memory: Memory, what: str, **terms: Any) -> Shown:
    if "due" in terms and _runs_on(memory, terms["due"], what):
        raise BadInput('Quote a due date of several words, as in: --due "Friday 5pm" Send it')
    return memory.commitments.add(what, **terms)


def _reschedule(memory: Memory, text: str, **terms: Any) -> Shown:
    id_, *when = text.split(maxsplit=1)
    if not (when or terms):
        raise BadInput("Give an id and a date, as in: reschedule c17 Friday 5pm")
    return memory.commitments.reschedule(id_, when[0].strip("\"'") if when else None, **terms)


def _edit(memory: Memory, text: str, id: str = "", **terms: Any) -> Shown:
    if not id:
        raise BadInput("edit needs --id, as in: edit --id c17 --owner Odalys")
    return memory.commitments.edit(id, text if text.strip() else None, **terms)


def _export(
    memory: Memory, path: str, events: bool = False, overwrite: bool = False, **filters: Any
) -> Shown:
    written: Shown = memory.commitments(**filters).to_ical(path, events=events, overwrite=overwrite)
    return written


def _closing(name: str, summary: str) -> Verb:
    return Verb(
        f"commitments {name}",
        summary,
        "IDS",
        lambda memory, ids: getattr(memory.commitments, name)(split_ids(ids)),
    )


VERBS = (
    Verb("commitments", "Show what is owed, overdue first.", "", _list, _FILTERS),
    Verb(
        "commitments add",
        "Add a commitment.",
        "TEXT",
        _add,
        (*_TERMS, Option("scope", "Default: this git project, else global.", "SCOPE")),
    ),
    Verb(
        "commitments due",
        "Show the Due list, as an agent is given it.",
        "",
        lambda memory, _, **filters: memory.commitments.due(**filters),
        (_SCOPE,),
    ),
    _closing("done", "Mark commitments done."),
    _closing("cancel", "Cancel commitments."),
    _closing("reopen", "Open closed commitments again."),
    Verb("commitments reschedule", "Change when it is due.", "ID WHEN", _reschedule, (_TRIGGER,)),
    Verb(
        "commitments edit",
        "Change a commitment's text or terms.",
        "[TEXT]",
        _edit,
        (Option("id", "The commitment to change.", "ID"), *_TERMS),
    ),
    Verb(
        "commitments export",
        "Write an iCalendar file.",
        "PATH",
        _export,
        (
            *_FILTERS,
            Option("events", "Write events, for calendars that show no to-dos."),
            OVERWRITE,
        ),
    ),
)
