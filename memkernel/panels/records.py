"""Inspecting and tending single records, which several views offer."""

from memkernel.memory.wiki.reading import Reader
from memkernel.model.records import LIVE, Record
from memkernel.model.spaces import PERSONAL
from memkernel.model.views import local_time, printable
from memkernel.panels.panel import Json, PlanPanel, offered, plan_json, row_json
from memkernel.store import overviews, revisions, standing

_TURNS_BESIDE = 2
_REVISIONS_SHOWN = 20
_TEXT_CHARACTERS = 20_000
_PROVENANCE = ("scope", "speaker", "session", "why", "quote", "stated_by", "source", "source_id")


class RecordPanel(PlanPanel):
    @offered
    def record(self, id: str) -> Json:
        """A record in full, with where it came from, its neighbouring turns and its history."""
        record, history = self.memory.get(id).at_home(), self.memory.history(id)
        away = record.space != self.access.store.space.name
        access = self.memory.space(record.space)._access if away else self.access

        def row(own: Record) -> Json:
            return row_json(own.from_outside(own.space) if away else own)

        with access.store.read() as tx:
            is_turn = record.type == "turn"
            numbers = overviews.turns_beside(tx, record, _TURNS_BESIDE) if is_turn else []
            beside = revisions.latest(tx, numbers)
            votes: dict[int, int] = dict(standing.net_votes(tx, [record.number]))
            html = Reader(access, tx).page(record).html() if record.type == "page" else None
        return row(record) | {
            "title": record.title if record.type == "page" else None,
            "text": printable(record.text[:_TEXT_CHARACTERS]),
            "cut": max(len(record.text) - _TEXT_CHARACTERS, 0),
            "html": html,
            "revision": record.revision,
            "live": record.status in LIVE,
            "votes": votes.get(record.number, 0),
            "facts": _facts(record),
            "beside": [row(beside[n]) for n in numbers if n in beside and len(beside) > 1],
            "history": [
                row(r) | {"when": local_time(r.known_from, r.zone), "by": written_by(r)}
                for r in history[-_REVISIONS_SHOWN:][::-1]
                if len(history) > 1
            ],
        }

    @offered
    def prepare(self) -> None:
        """A search is about to be typed."""
        self.memory._searcher.prepare(asked=True)

    @offered
    def vote(self, id: str, direction: str) -> str:
        return self.memory.vote(id, direction).view().headline

    @offered
    def correct(self, id: str, text: str) -> str:
        return self.memory.remember(text, supersedes=id).view().headline

    @offered
    def retire(self, id: str) -> None:
        self.memory.retire(id)

    @offered
    def restore(self, id: str) -> None:
        self.memory.restore(id)

    @offered
    def plan(self, action: str, ids: list[str], to: str | None = None) -> Json:
        if action == "forget":
            return plan_json(self.memory.forget(ids))
        if action == "rescope":
            return plan_json(self.memory.plan_rescope(ids, to=to))
        return plan_json(self.memory.plan_retire(ids))


def written_by(record: Record) -> str:
    shared = record.author and record.space != PERSONAL
    return printable(f"{record.author} ({record.actor})") if shared else record.actor


def _facts(record: Record) -> list[tuple[str, str]]:
    facts = {name.replace("_", " "): getattr(record, name) for name in _PROVENANCE}
    facts["file"] = record.file and record.file + (f", line {record.line}" if record.line else "")
    facts["space"] = record.space != PERSONAL and record.space
    facts["promoted because"] = record.extra.get("promoted_from", {}).get("why")
    facts["written"] = f"{local_time(record.known_from, record.zone)} by {written_by(record)}"
    return [(name, printable(value[:_TEXT_CHARACTERS])) for name, value in facts.items() if value]
