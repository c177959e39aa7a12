"""Going through the proposals one by one."""

from typing import Any

from memkernel.memory.access import Access
from memkernel.model.views import Live, Shown, View, counted
from memkernel.reflection import proposals


class ProposalReview(Shown):
    """Shown in a notebook, it is the widget. Its static form is a count, and holds no text."""

    def __init__(self, access: Access, memory: object) -> None:
        self._access = access
        self.live = Live("Review", memory, {})

    def data(self) -> dict[str, Any]:
        with self._access.store.read() as tx:
            return {"waiting": len(proposals.listed(tx))}

    def view(self) -> View:
        return View(
            f"Review of {counted(self.data()['waiting'], 'proposed statement')}",
            notes=["Deciding from the keyboard needs a running notebook. To list them, run:"],
            command="%memory reflect list",
        )
