"""What each tool does, and what it tells the agent. Stored text is only ever inside a frame."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memkernel.agents import framing
from memkernel.agents.framing import Entry
from memkernel.curation.approving import AgentProposal
from memkernel.curation.sharing.steps import SharingPlan
from memkernel.front import Agent
from memkernel.memory.commitments.results import Commitment
from memkernel.memory.projects.checkpoints import FOLDER
from memkernel.memory.wiki.results import Page
from memkernel.model.deadlines import spelled
from memkernel.model.errors import BadInput
from memkernel.model.records import ID, Record, checked_id
from memkernel.model.spaces import split_id
from memkernel.model.views import counted, some_ids
from memkernel.search.hits import Hits

MOST_HITS = 50
_ENTRIES_TRIED = 200
_QUARANTINED = "It is quarantined until a person releases it: it reads as an attempt to steer."
_REMEMBERED = {
    "conflict": "Stored {id}, but its key has another value in {others}. Both are contested. "
    "Ask the user which holds, then remember that one with correct=true.",
    "quarantined": f"Stored {{id}}. {_QUARANTINED}",
}


def _ids(records: Iterable[Record]) -> str:
    return some_ids([record.id for record in records])


def _lines(*lines: object) -> str:
    return "\n".join(line for line in lines if isinstance(line, str) and line)


def _whole(entry: Entry, text: str, offset: int) -> str:
    shown, rest = framing.framed_part(entry, text, offset)
    return _lines(shown, rest and f"It has {len(text):,} characters. Go on with offset={rest}.")


def _listing(items: Sequence[Any], entry: Callable[[Any], Entry], noun: str, offset: int) -> str:
    shown, count = framing.framed(list(map(entry, items[offset : offset + _ENTRIES_TRIED])))
    end = offset + count
    more = end < len(items) and f"Showing {count} of {len(items):,}. Go on with offset={end}."
    return _lines(counted(len(items), noun) + ".", count and shown, more)


def recall(agent: Agent, query: str, k: int = 10, offset: int = 0, **options: Any) -> str:
    if ID.fullmatch(split_id(query)[1].strip()):
        record = agent.get(query)
        return _whole(framing.attribution(record), record.text, offset)
    if offset:
        raise BadInput("offset goes with an id as the query. For more hits, raise k.")
    if k > MOST_HITS:
        raise BadInput(f"k is at most {MOST_HITS}. Ask a narrower question.")
    reply = ""

    def deliver(hits: Hits) -> dict[str, str]:
        nonlocal reply
        entries = framing.hit_entries(hits)
        shown, count = framing.framed(entries)
        reply = _lines(
            "No memory matches." if not hits else hits.weak and "Nothing looks like an answer:",
            count and shown,
            any("wider" in e for e in entries[:count])
            and 'Hits marked "wider" are not this task\'s.',
            any("shortened" in e for e in entries[:count]) and "Recall an id to read it whole.",
            count < len(hits)
            and f"Showing {count} of {len(hits)}. Recall the others by id: "
            f"{', '.join(hit.id for hit in hits[count:])}.",
        )
        return {hit.id: "size" for hit in hits[count:]}

    agent._deliver(deliver, query, k, **options)
    return reply


def remember(agent: Agent, text: str, tag: list[str] | None = None, **options: Any) -> str:
    atom = agent.remember(text, tags=tag, **options)
    own = _REMEMBERED.get(atom.outcome, "").format(id=atom.id, others=_ids(atom.others))
    masked = atom.masked and "A secret was replaced by a marker."
    return _lines(own or atom.view().headline, masked)


def retire(agent: Agent, ids: list[str]) -> str:
    return f"Retired {_ids(agent.retire(ids))}. A person can restore them. Nothing was erased."


def promote(agent: Agent, ids: list[str], to: str, why: str) -> str | AgentProposal:
    outcome = agent.promote(ids, to=to, why=why)
    assert not isinstance(outcome, SharingPlan)  # Only a person is given one.
    return outcome if isinstance(outcome, AgentProposal) else promoted(outcome)


def promoted(atoms: Sequence[Record]) -> str:
    held = [atom for atom in atoms if atom.status != "current"]
    return _lines(f"Promoted as {_ids(atoms)}.", *(f"{a.id} is {a.status} there." for a in held))


def _commitment(item: Commitment) -> Entry:
    terms = {
        "owner": framing.label(item.owner),
        "due": item.due and spelled(item.due, item.zone),
        "overdue": item.overdue,
        **{name: framing.label(getattr(item, name)) for name in ("trigger", "project", "link")},
    }
    return framing.passage(item) | {name: value for name, value in terms.items() if value}


def commitments(agent: Agent, offset: int = 0, **filters: Any) -> str:
    return _listing(agent.commitments(**filters), _commitment, "commitment", offset)


def _saved(record: Record, headline: str) -> str:
    return _lines(f"{headline}.", record.status == "quarantined" and _QUARANTINED)


def add_commitment(agent: Agent, text: str, **terms: Any) -> str:
    item = agent.commitments.add(text, **terms)
    return _saved(item, item.view().headline)


def edit_commitment(agent: Agent, ids: list[str], text: str | None = None, **terms: Any) -> str:
    item = agent.commitments.edit(checked_id(ids), text, **terms)
    return _saved(item, item.view().headline)


def closer(name: str) -> Callable[..., str]:
    def close(agent: Agent, ids: list[str]) -> str:
        items = getattr(agent.commitments, name)(ids)
        return f"Now {items[0].state}: {_ids(items)}."

    return close


def _page(page: Page, text: str, offset: int) -> str:
    notes = [framing.label(note) for note in (*page.notes, *page.warnings())]
    entry = framing.attribution(page) | {"revision": page.revision}
    return _whole(entry | ({"notes": notes} if notes else {}), text, offset)


def read_wiki(
    agent: Agent,
    page: str | None = None,
    heading: str | None = None,
    scope: str | None = None,
    offset: int = 0,
) -> str:
    def head(own: Any) -> Entry:
        names = {"path": own.path, "title": framing.label(own.title)}
        return {"id": own.id, **names, "scope": framing.scope_name(own.scope)}

    if page is None:
        return _listing(agent.wiki(scope=scope), head, "page", offset)
    found = agent.page(page, scope=scope)
    return _page(found, found.section(heading) if heading else found.expanded, offset)


def _written(page: Page) -> str:
    return _saved(page, f"{page.outcome} {page.id}, which is at revision {page.revision}")


def write_page(agent: Agent, page: str, text: str, **options: Any) -> str:
    return _written(agent.wiki.write(page, text, **options))


def write_section(agent: Agent, page: str, heading: str, text: str, **options: Any) -> str:
    return _written(agent.wiki.section(page, heading, text, **options))


def checkpoint(agent: Agent, goal: str, **parts: Any) -> str:
    saved = agent.project.checkpoint(goal, **parts)
    name = saved.path.removeprefix(FOLDER)
    return _saved(saved, f"{saved.outcome} checkpoint {saved.id}, named {name}")


def restore(agent: Agent, name: str | None = None, offset: int = 0) -> str:
    found = agent.project.restore(name)
    return _page(found, found.expanded, offset)


def status(agent: Agent, brief: bool = False) -> str:
    if brief:
        return framing.framed_brief(lambda budget: agent.brief(budget=budget))
    state, clock = agent.status(), agent._access.clock
    facts = {
        "store": state.path,
        "agent": agent._access.agent,
        "scopes": agent._access.bound,
        "writes_to": state.scope,
        "holds": state.types,
        **({"shared_spaces": state.others} if state.others else {}),
        "search": state.obstacle or ("keyword and meaning" if state.embedder else "keyword"),
        "now": f"{clock.now().astimezone(clock.zone):%a %Y-%m-%d %H:%M}",
        "time_zone": state.zone,
    }
    return json.dumps(facts, ensure_ascii=False)
