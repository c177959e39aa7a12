"""The changes that can be undone."""

from memkernel.model.views import counted, local_time, printable
from memkernel.panels.panel import Json, PlanPanel, offered, page_of

_PAGE = 6


class BatchesPanel(PlanPanel):
    @offered
    def batches(self, imports: bool, page: int) -> Json:
        own = [batch for batch in self.memory.batches() if (batch.action == "import") == imports]
        shown, paging = page_of(own, page, _PAGE)
        zone = self.access.clock.zone
        rows = [
            {
                "code": batch.code,
                "what": f"{batch.action.capitalize()} of {counted(batch.count, 'record')}",
                "when": printable(f"{local_time(batch.at, zone)} · {batch.actor}"),
                "undone": batch.undone,
            }
            for batch in shown
        ]
        return {"rows": rows, "paging": paging}
