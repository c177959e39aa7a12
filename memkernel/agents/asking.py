"""Asking the person at the host to approve an agent's proposal.

The question goes to the host, and the answer comes from it. Neither passes through a tool's
arguments or its reply, which are all that the model controls and reads.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import mcp.types as types

from memkernel.agents import replies
from memkernel.curation.approving import AgentProposal
from memkernel.front import Memory
from memkernel.model.errors import NotFound
from memkernel.model.records import Records
from memkernel.model.views import one_line, printable, some_ids

_RECORDS_SHOWN = 8
_LINE_CHARACTERS = 200


class Question(NamedTuple):
    proposal: AgentProposal
    message: str
    # Gives what the agent is told.
    carry_out: Callable[[], str]

    @property
    def form(self) -> dict[str, Any]:
        title = "Erase for good" if self.proposal.action == "forget" else "Promote"
        field = {"type": "boolean", "title": title, "default": False}
        return {"type": "object", "properties": {"confirm": field}, "required": ["confirm"]}


def waiting(proposal: AgentProposal) -> str:
    return (
        f"Proposed as {proposal.id}: {proposal.summary}. Nothing has changed, and you cannot "
        "confirm it. Tell the user that it waits for them under proposals in memkernel."
    )


def question(memory: Memory, proposal: AgentProposal) -> Question:
    shown = proposal.records[:_RECORDS_SHOWN]
    lines = [f"{proposal.agent} asks to {proposal.summary}."]
    lines += [f'- {record.id}: "{one_line(record.text, _LINE_CHARACTERS)}"' for record in shown]
    if proposal.action == "promote":
        lines.append(f'Its reason: "{one_line(proposal.reason or "", _LINE_CHARACTERS)}"')
        return Question(proposal, printable("\n".join(lines)), lambda: _promote(memory, proposal))
    plan = memory.approve(proposal)
    assert not isinstance(plan, Records)
    lines.append(f"This will {plan.summary()}: {some_ids(plan.ids)}. It cannot be undone.")
    lines += ["The phrase will be kept out of later writes."] * proposal.by_phrase
    if plan.suggestions:
        lines.append(f"Related, and left alone: {len(plan.suggestions):,}.")

    def erase() -> str:
        receipt = plan.apply(reason=f"Proposed as {proposal.id}, and confirmed at the host")
        copies = " Copies remain outside it, which the receipt in memkernel lists."
        state = "It is erased from the store." if receipt.store_clean else "It is no longer served."
        return f"The user confirmed. {state}{'' if receipt.complete else copies}"

    return Question(proposal, printable("\n".join(lines)), erase)


def _promote(memory: Memory, proposal: AgentProposal) -> str:
    atoms = memory.approve(proposal)
    assert isinstance(atoms, Records)
    return f"The user approved. {replies.promoted(atoms)}"


def settle(memory: Memory, asked: Question, answer: object) -> str:
    """Only a form that was filled in ends the proposal. A host may decline one without asking."""
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return waiting(asked.proposal)
    if answer.action == "decline":
        return f"The user or the host declined, so do not ask again. {waiting(asked.proposal)}"
    if (answer.content or {}).get("confirm") is True:
        return asked.carry_out()
    with suppress(NotFound):
        memory.decline(asked.proposal)
    return "The user declined. Nothing was changed."
