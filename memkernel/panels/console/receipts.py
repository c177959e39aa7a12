"""Past forgets, and checking that they hold."""

from datetime import datetime

from memkernel.model.views import local_time, printable
from memkernel.panels.panel import Json, Panel, offered, page_of, shown_html
from memkernel.store import receipts

_PAGE = 10


class ReceiptsPanel(Panel):
    @offered
    def listing(self, page: int) -> Json:
        with self.access.store.read() as tx:
            codes = [link.code for link in receipts.chain(tx)][::-1]
        shown, paging = page_of(codes, page, _PAGE)
        rows = [
            {
                "code": receipt.code,
                "when": local_time(datetime.fromisoformat(receipt.at), self.access.clock.zone),
                "what": receipt.summary(),
                "reason": printable(receipt.reason or ""),
                "complete": receipt.complete,
                "html": receipt._repr_html_(),
            }
            for receipt in map(self.memory.receipt, shown)
        ]
        return {"rows": rows, "paging": paging}

    @offered
    def save(self, code: str, path: str) -> str:
        return f"Saved {self.memory.receipt(code).save(path.strip())}"

    @offered
    def verify(self, phrases: list[str]) -> str:
        return shown_html(self.memory.verify(phrases))
