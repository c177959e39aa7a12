"""The store at a glance: the sidebar, the status bar and the overview."""

from collections import Counter
from datetime import date, timedelta
from itertools import accumulate

from memkernel.curation.approving import AgentProposal
from memkernel.memory.commitments.keeping import is_pressing
from memkernel.memory.status import totals
from memkernel.model.filters import Filter
from memkernel.model.records import TYPES
from memkernel.model.scopes import short_scope
from memkernel.model.views import counted, printable
from memkernel.panels.board import BoardPanel, card_json
from memkernel.panels.panel import Json, offered, passage_json, row_json
from memkernel.panels.records import RecordPanel
from memkernel.store import chunks, overviews, revisions, spaces

_DUE_SHOWN = 5
_PROPOSALS_SHOWN = 3
_RECORDS_OF_A_FORGET = 3
_HITS = 20
_COLUMNS = 48
_NAMES_RANKED = 8
# So few of the oldest records may have a wrong date, and are drawn in the first column.
_STRAY_SHARE = 0.005
_NOT_SCRUBBED = "A forget is waiting for another program to let go of the store"
_NOT_PURGED = "Deleted text waits for the operator's purge of the server's files"


class SummaryPanel(BoardPanel, RecordPanel):
    @offered
    def standing(self, tick: int = 0) -> Json:
        """Counts and health. `tick` makes the front end ask again."""
        embedder, driver = self.access.indexer.embedder, self.access.store.driver
        with self.access.store.read() as tx:
            census, models = revisions.census(tx), chunks.models(tx)
            # Asking the indexer would load its model, and tie a new store to it.
            model = self.access.indexer.known_model or (models[-1].id if models else None)
            passages, embedded = chunks.count(tx, model)
            waiting = passages - embedded if embedder else 0
            pending = tx.state.erasure_pending
        (types, in_full, statuses), scopes = totals(census), Counter[str]()
        for scope, count in in_full.items():
            scopes[short_scope(scope)] += count
        concerns = {
            _NOT_SCRUBBED if driver.is_file else _NOT_PURGED: pending,
            f"{counted(statuses['contested'], 'atom')} in conflict": statuses["contested"],
            f"{counted(statuses['quarantined'], 'record')} in quarantine": statuses["quarantined"],
        }
        return {
            "types": {name: types[name] for name in TYPES},
            "statuses": {name: n for name, n in statuses.items() if n and name != "current"},
            "scopes": _ranked(scopes),
            "concerns": [concern for concern, applies in concerns.items() if applies],
            "size": driver.size() if driver.is_file else None,
            "index": {"model": embedder and embedder.name, "all": passages, "waiting": waiting},
        }

    @offered
    def due(self, tick: int = 0) -> Json:
        pressing = list(filter(is_pressing, self.memory.commitments()))
        return {
            "total": len(pressing),
            "overdue": sum(item.overdue for item in pressing),
            "cards": list(map(card_json, pressing[:_DUE_SHOWN])),
        }

    @offered
    def proposals(self) -> Json:
        waiting = self.memory.proposals()
        return {
            "total": len(waiting),
            "rows": list(map(self._proposal, waiting[:_PROPOSALS_SHOWN])),
        }

    def _proposal(self, own: AgentProposal) -> Json:
        readers: list[str] = []
        with self.access.store.read() as tx:
            for space in (space for space in spaces.others(tx) if space.name == own.space):
                readers += spaces.members(tx, space)
        # A forget is reviewed in its plan. A promotion has none, so all of it is shown here.
        shown = own.records[: _RECORDS_OF_A_FORGET if own.action == "forget" else None]
        return {
            "id": own.id,
            "action": own.action,
            "asks": printable(f"{own.agent} asks to {own.summary}"),
            "reason": printable(own.reason or ""),
            "records": list(map(row_json, shown)),
            "space": own.space,
            "readers": readers,
        }

    @offered
    def decide(self, id: str, promote: bool) -> str:
        """A proposed forget is approved in a view of its own."""
        decided = self.memory.approve(id) if promote else self.memory.decline(id)
        return decided.view().headline

    @offered
    def recent(self, count: int) -> list[Json]:
        """The newest atoms, or in a store that has none, the newest of anything."""
        with self.access.store.read() as tx:
            atoms = overviews.Passing(tx, Filter(types=frozenset(["atom"])))
            numbers = (atoms if atoms.total else overviews.Passing(tx, Filter())).newest_of_all(
                count
            )
            found = revisions.latest(tx, numbers)
        return [row_json(found[number]) for number in numbers]

    @offered
    def search(self, query: str) -> Json:
        hits = self.memory.recall(query, _HITS)
        rows = [row_json(hit) | {"passage": passage_json(hit.highlighted())} for hit in hits]
        return {"rows": rows, "weak": bool(hits) and hits.weak}

    @offered
    def remember(self, text: str) -> str:
        """The reply names the atom and none of its text, since JupyterLab keeps notifications."""
        return self.memory.remember(text).view().headline

    @offered
    def index(self) -> str:
        """Start embedding what waits, which goes on in the background."""
        indexer = self.access.indexer
        if indexer.embedder:
            indexer.embedder.fetch()
        indexer.resume()
        return indexer.obstacle() or "Embedding has started."

    @offered
    def growth(self) -> Json:
        """Live records by when they were said, added up over time, and by their source."""
        now = self.access.clock.now().astimezone(self.access.clock.zone)
        with self.access.store.read() as tx:
            rows = overviews.by_day(tx, now.utcoffset() or timedelta())
        sources, days = Counter[str](), Counter[date]()
        for day, _, source, count in rows:
            sources[source or "written here"] += count
            days[day] += count
        ordered = sorted(days)
        running = zip(ordered, accumulate(map(days.__getitem__, ordered)), strict=True)
        first = next((day for day, n in running if n > _STRAY_SHARE * days.total()), now.date())
        span = max((now.date() - first).days + 1, 14)
        step = -(-span // _COLUMNS)
        count_of_columns = -(-span // step)
        added = {name: [0] * count_of_columns for name in TYPES}
        for day, type_, _, count in rows:
            back = min(max((now.date() - day).days, 0) // step, count_of_columns - 1)
            added[type_][-1 - back] += count
        ends = (now.date() - timedelta(step * back) for back in reversed(range(count_of_columns)))
        return {
            "days": [f"{day.day} {day:%b %Y}" for day in ends],
            "totals": {name: list(accumulate(own)) for name, own in added.items()},
            "sources": _ranked(sources),
        }


def _ranked(counts: Counter[str]) -> list[tuple[str, int]]:
    ranked = [(printable(name), count) for name, count in counts.most_common()]
    if len(ranked) > _NAMES_RANKED:
        rest = ranked[_NAMES_RANKED - 1 :]
        ranked[_NAMES_RANKED - 1 :] = [(counted(len(rest), "other"), sum(n for _, n in rest))]
    return ranked
