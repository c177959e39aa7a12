"""Matching the ids in a question's labels to the store's records."""

from collections.abc import Iterable
from typing import Any

from memkernel.evaluation.outcomes import Returned
from memkernel.evaluation.questions import Question
from memkernel.memory.access import Access
from memkernel.model.filters import Filter
from memkernel.model.records import LIVE, Record
from memkernel.store import revisions


def _name(item: object) -> str:
    return item.id if isinstance(item, Record) else str(item)


class Labels:
    def __init__(self, access: Access, unit: str) -> None:
        self._access, self._unit = access, unit
        self._ids: dict[str, list[tuple[str, str, str | None]]] = {}
        with access.store.read() as tx:
            for id_, source_id, scope, session in revisions.locators(tx):
                for name in {id_, source_id} - {None}:
                    self._ids.setdefault(name, []).append((id_, scope, session))
            self.size = sum(revisions.census(tx).values())

    def _find(self, name: str, question: Question) -> list[tuple[str, str, str | None]]:
        found = self._ids.get(name) or self._ids.get(name.lower(), [])
        if own := [entry for entry in found if entry[0] == name.lower()]:
            return own
        scopes = self._access.filter({"scope": question.scope}).scopes
        return [entry for entry in found if not scopes or entry[1] in scopes]

    def fault(self, question: Question) -> str | None:
        """Why no retriever could answer the question, if none could."""
        wanted = self._access.filter(question.filters)
        for name in question.expect:
            found = self._find(name, question)
            if len(found) != 1:
                several = "naming a source id that several records have (give a scope)"
                return several if found else "expecting a record that is forgotten or unknown"
            if objection := self._objection(found[0][0], wanted):
                return f"expecting a record that recall leaves out ({objection})"
        return None

    def _objection(self, id_: str, wanted: Filter) -> str | None:
        with self._access.store.read() as snapshot:
            tx = snapshot.at(wanted.known_at)
            records = revisions.latest(tx, [int(id_[1:])]).values()
            return next((wanted.objection(own, tx.now) for own in records), "not known then")

    def returned(self, given: Iterable[Any], question: Question) -> Returned:
        """What is wrong with these results, whichever retriever gave them."""
        wanted = self._access.filter(question.filters)
        matches = (self._find(n, question) or self._ids.get(n) for n in map(_name, given))
        found = [own[0] for own in matches if own]
        with self._access.store.read() as snapshot:
            tx = snapshot.at(wanted.known_at)
            records = revisions.latest(tx, {int(id_[1:]) for id_, _, _ in found}).values()
            live = [r for r in records if r.status in LIVE and not r.is_expired(tx.now)]
        outside = any(scope not in wanted.scopes for _, scope, _ in found)
        return Returned(
            stale=len(live) < len(set(found)),
            leaks=outside if wanted.scopes else None,
            characters=sum(len(record.text) for record in records),
        )

    def units(self, given: Iterable[Any], question: Question) -> tuple[str, ...]:
        units = []
        for item in given:
            name = _name(item)
            id_, scope, session = next(iter(self._find(name, question)), (name, "", None))
            units.append(f"{scope}/{session}" if session and self._unit == "session" else id_)
        return tuple(dict.fromkeys(units))
