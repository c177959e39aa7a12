"""The table of every record."""

from dataclasses import replace

from memkernel.curation.sharing.steps import SharingPlan
from memkernel.front import Memory
from memkernel.model.records import Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import Passage, local_time, printable
from memkernel.panels.panel import Json, offered, plan_json
from memkernel.panels.recall import CHOICES_OFFERED, RecallPanel
from memkernel.store import revisions

_ROWS = 50


class MemoriesPanel(RecallPanel):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory, k=_ROWS)

    @offered
    def start(self) -> Json:
        with self.access.store.read() as tx:
            sources = sorted(revisions.labels_in_use(tx, "source"))[:CHOICES_OFFERED]
        started = super().start()
        started["choices"]["source"] = [(source, printable(source)) for source in sources]
        return started

    @offered
    def every(self, filters: dict[str, str]) -> list[str]:
        """The ids of all that pass the filters."""
        with self.access.store.read() as tx:
            passing = self._passing(tx, {name: value for name, value in filters.items() if value})
            return [f"{type_[0]}{n}" for type_ in passing.counts for n in passing.newest(type_)]

    @offered
    def plan(self, action: str, ids: list[str], to: str | None = None, why: str = "") -> Json:
        if action != "promote":
            return super().plan(action, ids, to)
        # To a scope, a promotion would have no preview.
        space = self.memory.space(to or "")._access.store.space
        plan = self.memory.promote(ids, to=space.name, why=why)
        assert isinstance(plan, SharingPlan)
        return plan_json(plan)

    def _row(self, record: Record, passage: Passage) -> Json:
        named = record.type == "page" and record.title
        return super()._row(record, replace(passage, detail="")) | {
            "title": printable(named or ""),
            "kind": printable(record.speaker or record.kind or record.type),
            "scope": printable(short_scope(record.scope).rpartition("/")[2]),
            "source": printable(record.source or ""),
            "when": local_time(record.at, record.zone),
        }
