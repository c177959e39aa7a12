"""The object that `Memory.at` gives."""

from datetime import datetime
from typing import Any

from memkernel.front.memory import Memory
from memkernel.model.filters import Names
from memkernel.model.views import Shown, View
from memkernel.store.rewinding import refuse_write


class Past(Memory, Shown):
    """A store as it was known at one moment. Whatever reads works, and whatever writes fails."""

    @property
    def moment(self) -> datetime:
        clock = self._access.clock
        return clock.now().astimezone(clock.zone)

    def view(self) -> View:
        return self.status().view()

    def data(self) -> dict[str, Any]:
        return self.status().data()

    def _repr_html_(self) -> Any:
        return Memory._repr_html_(self)

    def index(self, *, progress: bool = True, adopt: bool = True) -> int:
        refuse_write()

    def confirm(self, code: str, *, text: Names = None) -> Shown:
        refuse_write()  # Some plans act outside the store before they write to it.

    def close(self) -> None:
        """Close the view, and leave its store open."""
        self._access.store.close()
        self._searcher.drop()
