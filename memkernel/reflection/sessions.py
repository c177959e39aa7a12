"""A page for each session with an agent or in a notebook: its goal, outcome and open threads.

It cites turns and copies none of their text, so that a forget or a retirement reaches it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from memkernel.memory.access import Access
from memkernel.memory.intake import Report, take_in
from memkernel.model.filters import EVERYTHING
from memkernel.model.records import IMPORT, Record
from memkernel.model.views import local_time
from memkernel.reflection import prose, rules
from memkernel.reflection.proposals import SOURCE
from memkernel.store import revisions
from memkernel.text.folding import has_words

RAISED = "# raised "
_MOST_THREADS = 10
_OPEN = re.compile(
    r"\b(?:TODO|still (?:needs?|has|have|to do|fails?|failing|open|missing|broken)|not yet"
    r"|(?:is|are) left to|remains? to be|next steps?|follow[- ]up|(?:could|did)(?: not|n['’]t) "
    r"(?:fix|finish|reproduce|get to)|come back to)\b",
    re.IGNORECASE,
)


def _outline(turns: Sequence[Record]) -> dict[str, list[Record]]:
    if cells := [turn for turn in turns if prose.speaker_of(turn) == prose.CELL]:
        worked = [cell for cell in cells if f"\n{RAISED}" not in cell.text]
        failing = [cell for cell in cells if not worked or cell.number > worked[-1].number]
        return {"Goal": cells[:1], "Outcome": worked[-1:], "Open threads": failing}
    said = [turn for turn in turns if prose.speaker_of(turn) not in prose.MACHINES]
    replies = [turn for turn in said if prose.is_agents(turn)]
    requests = [turn for turn in said if not prose.is_agents(turn)]
    if not (replies and requests):
        return {}
    # A greeting is no goal, and "you're welcome" no outcome.
    goal = next((turn for turn in requests if has_words(turn.text, 4)), requests[0])
    outcome = next((turn for turn in reversed(replies) if has_words(turn.text, 4)), replies[-1])
    last = said[-1]
    unanswered = "?" in last.text[-3:] or (last is requests[-1] and has_words(last.text, 6))
    threads = [turn for turn in said if (turn is last and unanswered) or _leaves_open(turn, goal)]
    return {"Goal": [goal], "Outcome": [outcome], "Open threads": threads}


def _leaves_open(turn: Record, goal: Record) -> bool:
    if turn is not goal and _OPEN.search(turn.text, 0, prose.LONGEST_TURN):
        return True
    return any(found.kind == rules.COMMITMENT for found in rules.statements(turn, to_agent=True))


def _text(outline: dict[str, list[Record]]) -> str:
    lists = {
        heading: "\n".join(f"- [[{turn.id}]]" for turn in turns[-_MOST_THREADS:]) or "None found."
        for heading, turns in outline.items()
    }
    return "\n\n".join(f"## {heading}\n\n{items}" for heading, items in lists.items())


def record(access: Access, sessions: Iterable[Sequence[Record]]) -> list[str]:
    """Write or update their pages, and return the ids. A page that a person changed is left."""
    with access.store.read() as tx:
        ours = replace(EVERYTHING, types=frozenset(["page"]), sources=frozenset([SOURCE]))
        # A forget may have renamed a session since its page was written.
        known = {(page.scope, page.session): page.identity for page in revisions.select(tx, ours)}
    pages = []
    for turns in sessions:
        first = turns[0]
        if first.session and len(turns) > 1 and (outline := _outline(turns)):
            identity = revisions.source_identity(SOURCE, first.scope, first.session)
            pages.append(
                Record(
                    type="page",
                    kind="journal",
                    key=f"journal/session-{first.at.astimezone(first.zone):%Y-%m-%d-%H%M}",
                    title=f"Session of {local_time(first.at, first.zone)}",
                    text=_text(outline),
                    scope=first.scope,
                    session=first.session,
                    source=SOURCE,
                    at=turns[-1].at,
                    known_from=turns[-1].at,
                    actor=IMPORT,
                    identity=known.get((first.scope, first.session)) or identity,
                )
            )
    take_in(replace(access, actor=IMPORT), pages, report := Report("Recorded"))
    return report.ids
