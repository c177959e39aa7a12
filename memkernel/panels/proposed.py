"""The review of reflection's proposals. It answers the calls that an audit's review does."""

from memkernel.front import Memory
from memkernel.model.errors import Stale
from memkernel.model.views import excerpt, printable
from memkernel.panels.panel import Json, Panel, offered, page_of, passage_json
from memkernel.reflection import proposals
from memkernel.reflection.proposals import Proposal

_ORIGINS = {"rules": "Said in so many words", "model": "Worded by a model"}


class ProposedPanel(Panel):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        # One that is decided here keeps its place, so that the decision can be taken back.
        self._met: list[str] = []

    def _proposals(self) -> list[Proposal]:
        with self.access.store.read() as tx:
            found = proposals.listed(tx, also=self._met)
        self._met = [proposal.id for proposal in found]
        return found

    @offered
    def finding(self, place: int | None, page: int) -> Json:
        """The proposal at this place, or else the first that waits."""
        found = self._proposals()
        waiting = [n for n, proposal in enumerate(found) if proposal.state == "waiting"]
        place = next(iter(waiting), 0) if place is None else max(min(place, len(found) - 1), 0)
        return {
            "proposals": True,
            "place": place,
            "next": next((n for n in waiting if n > place), next(iter(waiting), place)),
            "total": len(found),
            "decided": len(found) - len(waiting),
            "rules": [],
            "group": _group(found[place]) if found else None,
        }

    @offered
    def decide(self, key: str, how: str) -> None:
        if how == "none":
            self.memory.reject(key)
        elif how == "undecided":
            self.memory.reopen(key)
        elif how == "shown" and self._named(key).state != "accepted":
            self.memory.accept(key)

    @offered
    def reflect(self) -> str:
        return self.memory.reflect().view().headline

    @offered
    def wording(self, id: str) -> str:
        return self._named(id).text

    @offered
    def rewrite(self, id: str, text: str) -> str:
        return f"Accepted {id} as {self.memory.accept(id, text=text)[0].id}."

    def _named(self, id_: str) -> Proposal:
        if found := next((own for own in self._proposals() if own.id == id_), None):
            return found
        raise Stale("That proposal's turn has changed. Look at the others.")


def _group(proposal: Proposal) -> Json:
    turn, quote = proposal.turn, proposal.quote
    context = excerpt(turn.text, proposal._saved.span_start)
    context = context if quote in context else quote
    marks = [(start := context.index(quote), start + len(quote))]
    return {
        "key": proposal.id,
        "origin": printable(_ORIGINS[proposal.by]),
        "state": proposal.state,
        "rows": [
            {
                "id": proposal.id,
                "passage": passage_json(proposal.passage()),
                "beside": {"id": turn.id, "passage": passage_json(turn.passage(context, marks))},
            }
        ],
        "paging": page_of([proposal], 0, 1)[1],
    }
