"""Searching as one types."""

from typing import Any

from memkernel.front import Memory
from memkernel.model.records import KINDS, STATUSES, TYPES, Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import Message, Passage, Shown, counted
from memkernel.panels.panel import Json, offered, page_of, passage_json
from memkernel.panels.records import RecordPanel
from memkernel.search.request import SETTINGS
from memkernel.search.signals import DESCRIPTIONS
from memkernel.store import overviews, revisions
from memkernel.store.store import Transaction

NO_QUERY = Message("Searching as you type needs a running kernel. Run this cell again.")

_PAGE = 10
CHOICES_OFFERED = 200


class RecallPanel(RecordPanel):
    def __init__(self, memory: Memory, query: str = "", **options: Any) -> None:
        super().__init__(memory)
        self._query, self._given = query, options
        self._options = {name: value for name, value in options.items() if value is not None}
        self._size = self._options.pop("k", _PAGE)

    def erased(self) -> None:
        self._query = ""

    def snapshot(self) -> Shown:
        return self.memory.recall(self._query, **self._given) if self._query else NO_QUERY

    @offered
    def start(self) -> Json:
        with self.access.store.read() as tx:
            scopes = sorted({scope for _, _, scope in revisions.census(tx)})[:CHOICES_OFFERED]
        choices = {
            "type": [(name, name) for name in TYPES],
            "kind": [(name, name) for name in KINDS],
            "scope": [(scope, short_scope(scope)) for scope in scopes],
            "status": [(name, name) for name in (*STATUSES, "all")],
        }
        return {
            "query": self._query,
            "choices": {
                name: values for name, values in choices.items() if name not in self._options
            },
            "fixed": [f"{name}: {_spelled(value)}" for name, value in self._options.items()],
        }

    @offered
    def search(self, query: str, filters: dict[str, str], page: int) -> Json:
        options: Any = {name: value for name, value in filters.items() if value} | self._options
        if not query.strip():
            return self._newest({n: v for n, v in options.items() if n not in SETTINGS}, page)
        # One more than is shown tells whether there is another page.
        hits = self.memory.recall(query, (page + 1) * self._size + 1, **options)
        shown, paging = page_of(hits, page, self._size)
        view = hits[: self._size].view()
        return {
            "summary": view.headline.partition(" · ")[2],
            "weak": bool(hits) and hits.weak,
            "notes": view.notes,
            "best": max((hit.score for hit in hits), default=0),
            "paging": paging | {"open": len(hits) > (page + 1) * self._size},
            "rows": [
                self._row(hit, hit.highlighted())
                | {
                    "score": hit.score,
                    "parts": [
                        (name, part, DESCRIPTIONS[name])
                        for name, part in sorted(hit.parts.items(), key=lambda item: -item[1])
                    ],
                }
                for hit in shown
            ],
        }

    def _newest(self, filters: Any, page: int) -> Json:
        with self.access.store.read() as tx:
            passing = self._passing(tx, filters)
            places, paging = page_of(range(passing.total), page, self._size)
            shown = passing.newest_of_all(places[-1] + 1)[places[0] :] if places else []
            found = revisions.latest(tx.at(self.access.filter(filters).known_at), shown)
        summary = f"{counted(passing.total, 'record')}, newest first"
        rows = [self._row(found[number], found[number].passage()) for number in shown]
        return {"summary": summary, "notes": [], "paging": paging, "rows": rows}

    def _passing(self, tx: Transaction, filters: Any) -> overviews.Passing:
        return overviews.Passing(tx, self.access.filter(filters))

    def _row(self, record: Record, passage: Passage) -> Json:
        return {"id": record.id, "type": record.type, "passage": passage_json(passage)}


def _spelled(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
