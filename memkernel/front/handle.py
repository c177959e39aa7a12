"""What people and agents can both do."""

from typing import Any, Unpack

from memkernel.memory import atoms, lifecycle, turns, votes
from memkernel.memory.access import Access
from memkernel.memory.atoms import AtomOptions, Remembered
from memkernel.memory.intake import Report
from memkernel.memory.serving import note_served
from memkernel.model.records import Ids, Record, Records
from memkernel.search.hits import Hits
from memkernel.search.recall import Searcher
from memkernel.search.request import SETTINGS, RecallOptions, Request


class Handle:
    def __init__(self, access: Access, searcher: Searcher) -> None:
        self._access = access
        self._searcher = searcher

    def remember(
        self,
        text: str,
        *,
        supersedes: Ids | None = None,
        correct: bool = False,
        **options: Unpack[AtomOptions],
    ) -> Remembered:
        """Store a statement, or return the atom that already says it.

        Options: kind, key, why, tags, scope, at, expires, stated_by, quote, source, source_id.
        Another value for a key is a conflict, unless `correct` or `supersedes` replaces the old.
        """
        return atoms.remember(self._access, text, options, supersedes=supersedes, correct=correct)

    def capture(
        self, said: turns.Turns, /, *, scope: str | None = None, source: str = "capture"
    ) -> Report:
        """Store turns, all or none. Each has text, and may have speaker, session, at, source_id,
        scope and tags. Capturing the same turns again adds nothing.
        """
        return turns.capture(self._access, said, scope, source)

    def recall(self, query: str, k: int = 10, **options: Unpack[RecallOptions]) -> Hits:
        """The `k` records that best answer the query, among those that pass the filters.

        Filters: type, kind, scope, tag, speaker, source, status, since, until, known_at, valid_at.
        Settings: mode ("hybrid" or "keyword"), deep, exact, weights.
        """
        hits = self._searcher.recall(self._request(query, k, options))
        note_served(self._access, hits)
        return hits

    def _request(self, query: str, k: int, options: Any) -> Request:
        settings = {name: options.pop(name) for name in SETTINGS if name in options}
        access = self._access
        return Request(query, access.filter(options), k, trusted=bool(access.bound), **settings)

    def retire(self, *ids: Ids) -> Records:
        """Hide records from recall, reversibly."""
        return lifecycle.retire(self._access, ids)

    def vote(self, id: str | Record, direction: str | int) -> votes.Tally:
        """Vote a record "up" or "down". Two more downs than ups hide it from agents."""
        return votes.vote(self._access, id, direction)
