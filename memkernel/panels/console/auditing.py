"""Running an audit, acting on it, and taking changes back."""

from memkernel.audit import overview
from memkernel.audit.result import Audit
from memkernel.audit.review import Review
from memkernel.front import Memory
from memkernel.model.views import printable
from memkernel.panels.console.batches import BatchesPanel
from memkernel.panels.panel import Json, offered, plan_json
from memkernel.panels.review import FindingsPanel
from memkernel.store import ledger

# A larger store is audited only when the curator asks, since that takes seconds.
_AT_ONCE = 5_000


class AuditPanel(BatchesPanel, FindingsPanel):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._audit: Audit | None = None
        self._reviewing: Review | None = None
        self._audits = 0

    @property
    def review(self) -> Review:
        if self._reviewing is None:
            self._reviewing = self._current().review()
        return self._reviewing

    def erased(self) -> None:
        self._audit = self._reviewing = None

    def _current(self) -> Audit:
        if self._audit is None:
            self._audit = self.memory.audit()
            self._audits += 1
        return self._audit

    @offered
    def summary(self, runs: int) -> Json | None:
        """`runs` counts the curator's requests."""
        with self.access.store.read() as tx:
            if not runs and self._audit is None and ledger.last_number(tx) > _AT_ONCE:
                return None
        audit = self._current()
        return {
            "headline": printable(audit.headline()),
            "html": f"<style>{overview.STYLE}</style>{overview.html(audit)}",
            "run": self._audits,
            "findings": len(audit),
            "notes": list(map(printable, audit.notes)),
        }

    @offered
    def again(self) -> None:
        self.erased()

    @offered
    def plan(self, action: str) -> Json:
        return plan_json(self._current().plan()) if action == "remedy" else super().plan(action)

    @offered
    def report(self, path: str) -> str:
        return self._current().save(path).view().headline
