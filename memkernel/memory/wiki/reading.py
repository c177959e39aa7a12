"""Reading a page with its links, its backlinks and its history."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from memkernel.memory.access import Access
from memkernel.memory.serving import readable
from memkernel.memory.wiki.catalogue import Catalogue
from memkernel.memory.wiki.rendering import Destination
from memkernel.memory.wiki.results import Difference, Page
from memkernel.model import limits
from memkernel.model.errors import NotFound
from memkernel.model.links import WIKILINK, file_targets, links_of, split_link
from memkernel.model.records import ID, LIVE, Record, fields_of
from memkernel.model.spaces import GUEST
from memkernel.model.views import one_line
from memkernel.store import overviews, revisions
from memkernel.store.overviews import PageHead
from memkernel.store.store import Transaction

_CITATION_CHARACTERS = 300


class Reader:
    """The wiki in one transaction."""

    def __init__(self, access: Access, tx: Transaction) -> None:
        self._access, self._tx = access, tx
        self.catalogue = Catalogue(access, tx)

    def record(self, head: PageHead) -> Record:
        return revisions.require(self._tx, [head.id])[0]

    def page(self, record: Record, **facts: Any) -> Page:
        targets = [link.target for link in links_of(record)]
        return Page(**fields_of(record), links=self.resolve(targets, record.scope), **facts)

    def resolve(self, targets: Iterable[str], scope: str) -> dict[str, Destination]:
        targets = list(targets)
        numbers = [int(target[1:]) for target in targets if ID.fullmatch(target)]
        cited = {record.id: record for record in self._visible(numbers)}
        found = {}
        for target in targets:
            if record := cited.get(target):
                expired = record.is_expired(self._tx.now)
                flaw = record.status if record.status not in LIVE else "expired" * expired
                says = "" if record.type == "page" else one_line(record.text, _CITATION_CHARACTERS)
                found[target] = Destination(record.id, flaw, says)
            elif head := self.catalogue.linked(target, scope):
                found[target] = Destination(head.id)
            elif self._tx.state.role == GUEST:
                found[target] = Destination(None, "not granted")
            else:
                found[target] = Destination(
                    None, "forgotten" if ID.fullmatch(target) else "missing"
                )
        return found

    def backlinks(self, target: PageHead | Record) -> list[Record]:
        """The live records that link to a page, or cite any record."""

        @cache
        def leads_here(name: str, scope: str) -> bool:
            head = None if name == target.id else self.catalogue.linked(name, scope)
            return (head.id if head else name) == target.id

        # Telling code from prose is slow, so it is done only where it could matter.
        name_in = cache(lambda inner: split_link(inner)[0])
        suspects = [
            number
            for number, scope, text, key, typed in overviews.linking_records(self._tx)
            if typed
            or any(leads_here(name_in(inner), scope) for inner in WIKILINK.findall(text))
            or any(leads_here(name, scope) for name in file_targets(text, key or ""))
        ]
        return [
            record
            for record in self._visible(suspects)
            if record.id != target.id
            and any(leads_here(link.target, record.scope) for link in links_of(record))
        ]

    def revisions(self, head: PageHead) -> list[Record]:
        number = int(head.id[1:])
        return revisions.all_revisions(self._tx, [number])[number]

    def difference(self, head: PageHead, old: int | None, new: int | None) -> Difference:
        history = self.revisions(head)
        new = len(history) if new is None else limits.checked_count(new, "new")
        old = new - 1 if old is None else limits.checked_count(old, "old")
        if max(old, new) > len(history):
            raise NotFound(f"{head.id} has revisions 1 to {len(history)}. Give one of them.")
        return Difference.between(history[old - 1] if old else None, history[new - 1])

    def _visible(self, numbers: Iterable[int]) -> list[Record]:
        found = sorted(revisions.latest(self._tx, numbers).values(), key=lambda r: r.number)
        if self._access.bound:
            reach = self._access.filter({})
            found = [record for record in found if not reach.objection(record, self._tx.now)]
        return readable(self._access, self._tx, found)
