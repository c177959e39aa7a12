"""Deciding a forget's items one by one, and confirming it."""

from typing import Any, Self

from memkernel.curation.forget_plans import Plan
from memkernel.front import Memory
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.views import Passage
from memkernel.panels.panel import Json, Panel, offered, page_of, passage_json
from memkernel.store import plans

_PAGE = 8


class ForgetPanel(Panel):
    """It changes the plan that it was given, so the notebook's own object has the latest code."""

    def __init__(self, memory: Memory, plan: Plan) -> None:
        # The plan for a hit from another space is that space's.
        super().__init__(memory._holding(plan.code))
        self._plan = plan
        with self.access.store.read() as tx:
            self._epoch: int | None = tx.state.epoch

    def erased(self) -> None:
        # It may have been in the space of a promoted copy.
        self._epoch = None

    @classmethod
    def previewing(cls, memory: Memory, **selector: Any) -> Self:
        """Of a new plan, given as for `mem.forget`, or as an agent's `proposal` to forget."""
        if "proposal" not in selector:
            return cls(memory, memory.forget(**selector))
        asked = [
            p for p in memory.proposals() if (p.id, p.action) == (selector["proposal"], "forget")
        ]
        if not (asked and isinstance(plan := memory.approve(asked[0]), Plan)):
            raise NotFound("That proposal no longer waits. Close this.")
        return cls(memory, plan)

    @offered
    def show(self, pages: dict[str, int]) -> Json:
        plan = self._plan
        with self.access.store.read() as tx:
            epoch, applied = tx.state.epoch, plans.load(tx, plan.code).applied
        if applied:
            return {"receipt": self.memory.receipt(plan.code)._repr_html_()}
        if epoch != self._epoch:
            # It may show what another forget has erased since.
            plan.refresh()
            self._epoch = epoch
        found = plan._found.items
        lists: dict[str, Any] = {"records": found, "copies": self._copies(), "files": plan.files}
        shown = {name: page_of(own, pages.get(name, 0), _PAGE) for name, own in lists.items()}
        return {
            "code": plan.code,
            "summary": plan.summary(),
            "remarks": plan.remarks(commands=False),
            "spoken": len(plan.spoken),
            "records": [
                {"id": item.id, "action": item.action, "passage": passage_json(item.passage())}
                for item in shown["records"][0]
            ],
            "copies": shown["copies"][0],
            "files": [
                {"id": own.id, "ticked": own.ticked, "passage": passage_json(own.passage())}
                for own in shown["files"][0]
            ],
            "paging": {name: paging for name, (_, paging) in shown.items()},
        }

    def _copies(self) -> list[Json]:
        found = self._plan._found
        shown = {id_: Passage("This copy stays as it is.") for id_ in found.spared}
        shown |= {copy.id: copy.item.passage() for copy in found.promoted}
        return [
            {"id": id_, "ticked": id_ not in found.spared, "passage": passage_json(shown[id_])}
            for id_ in sorted(shown, key=lambda id_: (len(id_), id_))
        ]

    @offered
    def decide(self, id: str, action: str, words: str = "") -> None:
        """`words` are the reason for keeping, or the passage to cut."""
        if action == "keep":
            self._plan.keep(id, reason=words or None)
        elif action == "redact":
            self._plan.redact(id, passage=words or None)
        elif action == "erase":
            self._plan.erase(id)
        else:
            raise BadInput("A record is erased, redacted or kept.")

    @offered
    def erase_spoken(self) -> None:
        self._plan.erase(self._plan.spoken)

    @offered
    def confirm(self, code: str, reason: str) -> None:
        self._plan.apply(code, reason=reason or None)
