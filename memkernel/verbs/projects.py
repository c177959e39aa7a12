"""Project state, the profile and the brief."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.verbs.spec import NEARBY_SCOPES, Option, Verb, numbered

if TYPE_CHECKING:
    from memkernel.front import Memory


def _init(memory: Memory, word: str) -> Shown:
    if word.strip().lower() not in ("", "full"):
        raise BadInput("init takes the word full, or nothing.")
    return memory.project.init(full=bool(word.strip()))


def _handoff(memory: Memory, summary: str, next: list[str] | None = None) -> Shown:
    return memory.project.handoff(summary.strip() or None, next_actions=next)


def _checkpoint(memory: Memory, goal: str, **options: Any) -> Shown:
    names = {"decision": "decisions", "task": "open_tasks", "next": "next_action", "name": "name"}
    return memory.project.checkpoint(goal, **{names[name]: v for name, v in options.items()})


def _brief(memory: Memory, _: str, **options: Any) -> Shown:
    return memory.brief(**numbered(options, "budget"))


VERBS = (
    Verb(
        "brief",
        "Show what an agent is given as a session starts.",
        "",
        _brief,
        (Option("budget", "The most bytes that it may take. Default: 8192.", "N"), NEARBY_SCOPES),
    ),
    Verb(
        "profile",
        "Show the preferences, constraints and keyed facts that hold here.",
        "",
        lambda memory, _, **options: memory.profile(**options),
        (NEARBY_SCOPES,),
    ),
    Verb("project init", "Create the project's pages.", "[full]", _init),
    Verb(
        "project status",
        "Show where the project stands, or set its Status.",
        "[TEXT]",
        lambda memory, text: memory.project.status(text.strip() or None),
    ),
    Verb(
        "project handoff",
        "Record where the work and the repository stand, and fold in the journals.",
        "[TEXT]",
        _handoff,
        (Option("next", "A next action. Repeat the option for more.", "TEXT", many=True),),
    ),
    Verb(
        "project journal",
        "Add a line to this session's journal.",
        "TEXT",
        lambda memory, text, **options: memory.project.journal(text, **options),
        (Option("session", "Whose journal. Default: the writer's.", "NAME"),),
    ),
    Verb(
        "project checkpoint",
        "Save a goal with what is needed to resume it.",
        "TEXT",
        _checkpoint,
        (
            Option("decision", "A decision. Repeat the option for more.", "TEXT", many=True),
            Option("task", "An open task. Repeat the option for more.", "TEXT", many=True),
            Option("next", "The next action.", "TEXT"),
            Option("name", "Default: the time.", "NAME"),
        ),
    ),
    Verb("project checkpoints", "List the checkpoints.", "", lambda m, _: m.project.checkpoints()),
    Verb(
        "project restore",
        "Read a checkpoint back: by default, the latest.",
        "[NAME]",
        lambda memory, name: memory.project.restore(name.strip() or None),
    ),
)
