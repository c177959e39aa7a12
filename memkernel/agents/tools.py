"""The MCP server's tools: what each is called, what it takes, and which of its actions write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from memkernel.agents import arguments, replies
from memkernel.agents.arguments import of_verb
from memkernel.curation.approving import AgentProposal
from memkernel.front import Agent
from memkernel.model.errors import BadInput
from memkernel.verbs import Option

Outcome = str | AgentProposal


class Action(NamedTuple):
    run: Callable[..., Outcome]
    # The names of its arguments.
    needs: str = ""
    takes: str = ""
    writes: bool = True

    @property
    def names(self) -> list[str]:
        return f"{self.needs} {self.takes}".split()


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    # The first is the default.
    actions: Mapping[str, Action]
    options: Sequence[Option]
    # Any other write adds a record or a revision, and leaves the earlier ones in the history.
    destroys: bool = False

    @property
    def writes(self) -> bool:
        return any(action.writes for action in self.actions.values())

    @cached_property
    def _offered(self) -> list[Option]:
        used = {name for action in self.actions.values() for name in action.names}
        names = tuple(self.actions)
        choice = Option("action", f"Default: {names[0]}.", "ACTION", choices=names)
        return [*[choice] * bool(names[0]), *(o for o in self.options if o.keyword in used)]

    def schema(self) -> dict[str, Any]:
        first, *others = (action.needs.split() for action in self.actions.values())
        return arguments.schema(self._offered, [n for n in first if all(n in o for o in others)])

    def run(self, agent: Agent, given: Mapping[str, Any]) -> Outcome:
        values = arguments.checked(given, self._offered)
        name = values.pop("action", next(iter(self.actions)))
        action, called = self.actions[name], f"{self.name} {name}".strip()
        if missing := [needed for needed in action.needs.split() if needed not in values]:
            raise BadInput(f"{called} needs the argument {missing[0]}. Give it.")
        if stray := sorted(values.keys() - action.names):
            raise BadInput(f"{called} does not take {stray[0]}. Drop it, or give another action.")
        return action.run(agent, **values)


_IDS = Option("ids", "", "ID", many=True)
_OFFSET = Option("offset", "Where to go on reading a long text.", "N")
(_TASK,) = of_verb("remember", "task")
_SCOPE = "project (the default), host or global."
_TERMS = "due trigger owner project link"

_TOOLS = (
    Tool(
        "recall",
        "Search memory with a question or some words. Give an id as the query to read it whole.",
        {
            "": Action(
                replies.recall, "query", "k task type kind scope tag since until offset", False
            )
        },
        (
            Option("query", "", "QUERY"),
            *of_verb("recall", "k", "task", "type", "scope", "tag", "since", "until"),
            # The choices are many, and a wrong one is answered with them all.
            replace(*of_verb("recall", "kind"), choices=()),
            _OFFSET,
        ),
    ),
    Tool(
        "remember",
        "Store one durable statement that stands on its own. Not progress notes, and no secrets.",
        {
            "": Action(
                replies.remember,
                "text",
                "kind key why task tag scope expires quote correct supersedes",
            )
        },
        (
            Option("text", "", "TEXT"),
            *of_verb("remember", "kind", "key", "why", "task", "expires", "quote", "correct"),
            *of_verb("remember", tag="", scope=_SCOPE, supersedes="Ids of atoms that it replaces."),
        ),
    ),
    Tool(
        "forget",
        "propose: ask the user to erase records, or a phrase, for good; only a person can confirm. "
        "retire: hide wrong or outdated records now, reversibly.",
        {
            "propose": Action(Agent.propose_forget, "", "ids phrase"),
            "retire": Action(replies.retire, "ids"),
        },
        (_IDS, Option("phrase", "In place of ids: every mention of this.", "TEXT")),
        destroys=True,
    ),
    Tool(
        "commitments",
        "What is owed, by whom and when. Tell the user the date that a due phrase resolved to.",
        {
            "list": Action(replies.commitments, "", "state owner project overdue offset", False),
            "add": Action(replies.add_commitment, "text", f"{_TERMS} scope task"),
            "edit": Action(replies.edit_commitment, "ids", f"text {_TERMS}"),
            **{name: Action(replies.closer(name), "ids") for name in ("done", "cancel", "reopen")},
        },
        (
            Option("text", "What is owed.", "TEXT"),
            _IDS,
            *of_verb("commitments add", "due", "trigger", "project", "link", scope=_SCOPE),
            *of_verb("commitments add", owner="user (the default), agent, or who is waited on."),
            *of_verb("commitments", "state", "overdue"),
            _TASK,
            Option("offset", "How many of the list to pass over.", "N"),
        ),
    ),
    Tool(
        "wiki",
        "Markdown pages on people, projects and topics, linked as [[path]]. "
        "Reading with no page lists them.",
        {
            "read": Action(replies.read_wiki, "", "page heading scope offset", False),
            "write": Action(replies.write_page, "page text", "title revision scope task"),
            "section": Action(replies.write_section, "page heading text", "append revision scope"),
        },
        (
            Option("page", "A path such as people/ines, a title or an id.", "PAGE"),
            *of_verb("wiki write", "title", "revision", text="Markdown.", scope=_SCOPE),
            *of_verb("wiki section", "heading", "append"),
            _TASK,
            _OFFSET,
        ),
    ),
    Tool(
        "checkpoint",
        "Save what is needed to resume the work, before stopping or a risky step. "
        "restore reads one back, by default the latest; wiki lists them.",
        {
            "save": Action(replies.checkpoint, "goal", "decisions open_tasks next_action name"),
            # A read-only server has no such tool, and its wiki reads checkpoints.
            "restore": Action(replies.restore, "", "name offset"),
        },
        (
            Option("goal", "", "TEXT"),
            Option("decisions", "", "TEXT", many=True),
            Option("open-tasks", "", "TEXT", many=True),
            Option("next-action", "", "TEXT"),
            *of_verb("project checkpoint", name="To save it under, or to restore."),
            _OFFSET,
        ),
    ),
    Tool(
        "promote",
        "Let atoms apply more widely: out of their task (to project), or on this host, or "
        "everywhere; or copy records to a shared space that status lists. That, and a scope "
        "beyond this agent's, need a person's approval.",
        {"": Action(replies.promote, "ids to why")},
        (_IDS, *of_verb("promote", "to", "why")),
    ),
    Tool(
        "status",
        "Which store and scopes this is, and what they hold.",
        {"": Action(replies.status, "", "brief", False)},
        (Option("brief", "Give the brief: preferences, constraints, handoff and what is due."),),
    ),
)


def tools(*, read_only: bool) -> dict[str, Tool]:
    offered = {}
    for tool in _TOOLS:
        actions = {n: a for n, a in tool.actions.items() if not (read_only and a.writes)}
        if actions:
            offered[tool.name] = replace(tool, actions=actions)
    return offered
