"""Forgetting."""

from collections.abc import Sequence
from typing import Any

from memkernel.curation import choosing, erasure, forgetting
from memkernel.curation.plans import Plan
from memkernel.curation.receipts import Receipt, read_receipt
from memkernel.front.confirming import Confirming, applies
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.filters import Names
from memkernel.model.records import Ids
from memkernel.search.recall import Searcher

# Tells an argument that was left out from one that is None by mistake.
_NOT_GIVEN: Any = object()


def _ids(given: list[object]) -> Sequence[object]:
    try:
        return choosing.ids_in(given)
    except BadInput:
        return given  # The forget explains that words go in `phrase`.


class Forgetting(Confirming):
    def __init__(self, access: Access, searcher: Searcher) -> None:
        super().__init__(access, searcher)
        self._witnesses: list[erasure.Witness] = []

    def forget(
        self,
        ids: Ids = _NOT_GIVEN,
        *more_ids: Ids,
        phrase: str = _NOT_GIVEN,
        scope: Names = _NOT_GIVEN,
        source: Names = _NOT_GIVEN,
        block: bool = True,
    ) -> Plan:
        """Preview an erasure: of `ids`, of a `phrase`, or of all in a `scope` or from a `source`.

        Nothing changes until the plan is applied. `scope` also narrows a phrase. With `block`,
        the phrase is kept out of later writes too.
        """
        given = {"ids": ids, "phrase": phrase, "scope": scope, "source": source}
        selector: dict[str, Any] = {
            name: value for name, value in given.items() if value is not _NOT_GIVEN
        }
        if "ids" in selector:
            selector["ids"] = None if ids is None else _ids([ids, *more_ids])
        found = forgetting.find(self._access, selector)
        code = forgetting.save(self._access, found, block=block)
        by_phrase = bool(found.phrase)
        return Plan(
            found.items,
            code,
            self._erase,
            self._desk.weigh,
            staying=found.staying,
            by_phrase=by_phrase,
            block=block,
        )

    @applies("forget")
    def _erase(self, code: str) -> Receipt:
        receipt = erasure.apply(self._access, code, self._witnesses)
        self._searcher.drop()
        self._desk.clear()
        return receipt

    def receipt(self, code: str) -> Receipt:
        """The receipt of an applied plan, after another try at cleaning the store's files."""
        store = self._access.store
        return read_receipt(store, code, obstacle=store.finish_erasure())

    def unblock(self, code: str | None = None, *, text: str | None = None) -> int:
        """Lift a plan's tombstones, or those of one text or phrase. Returns how many."""
        return erasure.unblock(self._access, code, text)
