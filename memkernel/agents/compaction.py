"""The checkpoint that is saved before a host compacts a session, and given back after it.

It cites the turns and copies none of their text, so that a forget or a retirement reaches it.
"""

from memkernel.agents import framing
from memkernel.agents.state import digest
from memkernel.front import Agent
from memkernel.memory.projects.checkpoints import FOLDER
from memkernel.memory.serving import readable
from memkernel.store import imports, revisions

_GOAL = "Resume the session that was compacted. Its latest requests, and the last reply, follow."
_REQUESTS = 3
_TURNS_READ = 200
_BYTES = 2_600


def _prefix(session: str) -> str:
    return f"compacted-{digest(session)[:8]}-"


def save(agent: Agent, source: str, session: str) -> None:
    access = agent._access
    if not session:
        return
    wanted = access.filter({})
    with access.store.read() as tx:
        namespace = imports.namespace_of(revisions.source_identity(source, session, ""))
        numbers = sorted(imports.numbers_starting(tx, namespace))[-_TURNS_READ:]
        found = readable(access, tx, revisions.latest(tx, numbers).values())
        turns = sorted(
            (t for t in found if not wanted.objection(t, tx.now)), key=lambda t: t.number
        )
    if requests := [f"[[{turn.id}]]" for turn in turns if turn.speaker == "user"][-_REQUESTS:]:
        reply = next((f"[[{t.id}]]" for t in reversed(turns) if t.speaker != "user"), None)
        name = f"{_prefix(session)}{turns[-1].number}"
        agent.project.checkpoint(_GOAL, open_tasks=requests, next_action=reply, name=name)


def latest(agent: Agent, session: str) -> str:
    own = [h for h in agent.project.checkpoints() if h.path.startswith(FOLDER + _prefix(session))]
    if not own:
        return ""
    saved = agent.project.restore(max(own, key=lambda head: int(head.id[1:])).id)
    return framing.framed_part(framing.attribution(saved), saved.expanded, 0, _BYTES)[0]
