"""Saying that a record helped, or misled."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.records import checked_id
from memkernel.model.spaces import qualified
from memkernel.model.views import Shown, View
from memkernel.search.selection import DISTRUSTED
from memkernel.store import standing

_DIRECTIONS: dict[object, bool] = {"up": True, 1: True, "down": False, -1: False}


@dataclass(frozen=True, repr=False)
class Tally(Shown):
    id: str
    ups: int
    downs: int

    @property
    def hidden(self) -> bool:
        """Whether agents are no longer given the record."""
        return self.downs - self.ups >= DISTRUSTED

    def from_outside(self, space: str) -> Self:
        return replace(self, id=qualified(space, self.id))

    def data(self) -> dict[str, Any]:
        return asdict(self) | {"hidden": self.hidden}

    def view(self) -> View:
        hidden = " Agents are no longer given it." if self.hidden else ""
        return View(f"{self.id} has {self.ups} up and {self.downs} down.{hidden}")


def vote(access: Access, id_: object, direction: object) -> Tally:
    if not isinstance(direction, str | int) or direction not in _DIRECTIONS:
        raise BadInput('A vote is "up" or "down".')
    with access.write() as tx:
        (record,) = access.require(tx, [checked_id(id_)])
        return Tally(record.id, *standing.vote(tx, record.number, up=_DIRECTIONS[direction]))
