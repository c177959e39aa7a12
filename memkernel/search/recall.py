"""Answering a query from the index, brought up to date first."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from datetime import timedelta

from memkernel.model.clock import to_micros
from memkernel.model.errors import BadInput, MemkernelError
from memkernel.model.filters import Filter
from memkernel.model.moments import backdating_note
from memkernel.search import confidence, deep, weights
from memkernel.search.candidates import RoughScores, Shortlister
from memkernel.search.chunking import heading
from memkernel.search.embedders import OnnxEmbedder, Vectors
from memkernel.search.helper import together
from memkernel.search.hits import Hit, Hits, Scales
from memkernel.search.indexer import Indexer
from memkernel.search.keywords import Frequencies, Keywords
from memkernel.search.literals import exact_matches
from memkernel.search.loaded import Indexes, Loaded
from memkernel.search.meaning import Meaning
from memkernel.search.query import parse, to_embed
from memkernel.search.ranking import EXACT_UP_TO, Ranking, rank
from memkernel.search.request import Request
from memkernel.search.selection import Selection
from memkernel.search.signals import Signals
from memkernel.search.terms import query_terms
from memkernel.store import chunks, revisions
from memkernel.store.store import Store, Transaction

_WAITING_WORTH_A_NOTE = 16
# A larger store answers at once, and ranks a record written milliseconds ago by its words.
_WAITS_UP_TO_ROWS = 20_000


class Search:
    """One query, on one snapshot of the store."""

    def __init__(
        self,
        tx: Transaction,
        request: Request,
        signals: Signals,
        shortlister: Shortlister,
        reranker: OnnxEmbedder | None,
    ) -> None:
        self.tx, self.request, self.signals = tx, request, signals
        self._weights, self._reranker = shortlister.weights, reranker
        self.scores_every_row = request.exact or signals.selection.wanted_count <= EXACT_UP_TO
        self.rough: RoughScores | None = (
            None if self.scores_every_row else shortlister.rough(signals)
        )

    def ranking(self, wanted: int) -> Ranking:
        wanted = max(wanted, deep.CANDIDATES if self._reranker else confidence.JUDGED)
        ranking = rank(self.signals, self._weights, self.rough, wanted)
        if self._reranker:
            return deep.rerank(self.tx, self.signals, ranking, self._reranker, self.request.weights)
        return ranking

    def scales(self) -> Scales:
        coverage = self.signals.keywords.best_coverage
        if not (meaning := self.signals.meaning):
            return Scales(coverage)
        weighting = weights.DEEP | dict(self.request.weights) if self._reranker else self._weights
        nearest = meaning.cosines(meaning.leaders).tolist()
        return Scales(coverage, meaning.scale, nearest, weighting["among closest"])

    def hits(self, ranking: Ranking, count: int) -> list[Hit]:
        index, rows = self.signals.index, ranking.rows[:count]
        numbers = index.record.values[rows].tolist()
        found = revisions.latest_as(self.tx, numbers, Hit)
        hits = [found[number] for number in numbers]
        weak, terms = confidence.is_weak(self.signals, ranking), self.signals.query.shown_terms
        details = zip(hits, ranking.parts(count), index.span.values[rows].tolist(), strict=True)
        for position, (hit, parts, (start, end)) in enumerate(details, 1):
            offset = len(heading(hit))
            hit.span = max(start - offset, 0), max(end - offset, 0)
            hit.rank, hit.score, hit.parts = position, sum(parts.values()), parts
            hit.weak, hit.terms = weak, terms
        return hits


class Searcher:
    def __init__(self, store: Store, indexer: Indexer) -> None:
        self._store, self._indexer = store, indexer
        self._indexes = Indexes()
        self._lock = threading.RLock()
        self._preparing = threading.Lock()

    def of(self, past: Store) -> "Searcher":
        """A searcher for a view of this store. It shares the indexes, so a forget drops all."""
        searcher = copy(self)
        searcher._store = past
        return searcher

    @property
    def _loaded(self) -> Loaded | None:
        return self._indexes.get(self._store.moment)

    def drop(self) -> None:
        """Let go of the indexes, and with them the terms of whatever was forgotten."""
        if self._store.moment:
            self._indexes.pop(self._store.moment, None)
        else:
            self._indexes.clear()

    def prepare(self, *, asked: bool = False) -> None:
        """Load the index on another thread. `asked`: someone is about to search."""
        if self._loaded is None and self._preparing.acquire(blocking=False):
            threading.Thread(target=self._load, args=[asked], name="memkernel-load").start()

    def _load(self, asked: bool) -> None:
        try:
            # The next recall meets the same obstacle, and reports it.
            with suppress(MemkernelError):
                with self._store.read() as tx:
                    embedded = bool(chunks.models(tx))
                # Unasked, it must neither tie a new store to a model nor call an endpoint.
                if asked or (embedded and self._indexer.is_local):
                    self._indexer.model()
                with self._lock, self._store.read() as tx:
                    self._caught_up(tx, self._indexer.known_model, frozenset())
        finally:
            self._preparing.release()

    def recall(self, request: Request) -> Hits:
        hits = self._recall(request)
        # The answer may be in a record that was written a moment ago, and shares no word with it.
        if hits.weak and request.mode == "hybrid" and self._indexer.settle():
            return self._recall(request)
        return hits

    def frequencies(self, request: Request) -> Frequencies:
        model = self._indexer.model() if request.mode == "hybrid" else self._indexer.known_model
        with self._lock, self._store.read() as snapshot:
            tx = snapshot.at(request.wanted.known_at)
            loaded = self._caught_up(tx, model, request.wanted.scopes)
            selection = loaded.selections.get(request.wanted, to_micros(tx.now), request.trusted)
            return Frequencies.of(loaded.index, selection, query_terms(request.text))

    def _recall(self, request: Request) -> Hits:
        with self.search(request) as search:
            hits = search.hits(search.ranking(request.k), request.k)
            # Once the lock is let go, another thread may be extending the index.
            notes = _notes(search, hits)
        mode = "keyword and meaning" if search.signals.meaning else "keyword"
        found = Hits(hits, searched=search.signals.selection.wanted_count, mode=mode, notes=notes)
        found.state = search.tx.state
        if found.state.others:
            found.scales = search.scales()
        return found

    @contextmanager
    def search(self, request: Request) -> Iterator[Search]:
        indexer = self._indexer
        reranker = self._reranker() if request.deep else None
        model, vector = indexer.known_model, None
        embedder = indexer.embedder if request.mode == "hybrid" else None
        by_meaning = embedder is not None and embedder.reads(request.text)
        if by_meaning:
            if (held := self._loaded) is None or len(held.index) <= _WAITS_UP_TO_ROWS:
                indexer.settle()
            if held is None and indexer.known_model is None and indexer.is_local:
                together(indexer.model, lambda: self._load_for_likely_model(request))
            del held
            model = indexer.model()
            indexer.say_once(indexer.obstacle())
            if model is not None and not indexer.is_local:
                # An endpoint can take seconds, so it is asked before anything is locked.
                vector = self._embedded(request, request.text)
        with self._lock, self._store.read() as snapshot:
            tx = snapshot.at(request.wanted.known_at)
            # "Last week" in a query is counted from the moment that is looked at.
            clock = (
                replace(self._store.clock, now=lambda: tx.now) if tx.moment else self._store.clock
            )
            loaded = self._caught_up(tx, model, request.wanted.scopes)
            selection = loaded.selections.get(request.wanted, to_micros(tx.now), request.trusted)
            named = selection.names.find(request.text)
            with_model = by_meaning and self._mostly_embedded(selection)
            shortlister = loaded.shortlister(request, with_model=with_model)
            shortlister.catch_up()

            def by_words() -> Search:
                query = parse(request.text, named, clock, selection.years)
                keywords = Keywords(loaded.index, selection, query.terms, request.pooled)
                exact = exact_matches(tx, loaded.index, selection, query, keywords)
                signals = Signals(loaded.index, selection, query, keywords, exact)
                if request.half_life:
                    signals.fading = (
                        to_micros(tx.now),
                        request.half_life // timedelta(microseconds=1),
                    )
                return Search(tx, request, signals, shortlister, reranker)

            if with_model and vector is None:
                # The model lets go of the GIL, so the keyword work costs nothing while it runs.
                search, vector = together(
                    by_words, lambda: self._embedded(request, to_embed(request.text, named))
                )
            else:
                search = by_words()
            if with_model and vector is not None:
                scan = not request.exact and selection.visible_count > EXACT_UP_TO
                search.signals.meaning = Meaning(
                    loaded.index, selection, vector, indexer.baseline, scan=scan
                )
            yield search

    def _load_for_likely_model(self, request: Request) -> None:
        """While the model loads. If it proves not to be the store's, the index is loaded again."""
        with self._lock, self._store.read() as tx:
            if not request.wanted.known_at and (likely := self._indexer.namesake(tx)):
                self._indexes.caught_up(tx, likely.id, len(likely.probe), request.wanted.scopes)

    def _embedded(self, request: Request, text: str) -> Vectors:
        if text not in request.vectors:
            request.vectors[text] = self._indexer.embed_query(text)
        self._indexer.learn_baseline()
        vector: Vectors = request.vectors[text]
        return vector

    def _caught_up(self, tx: Transaction, model: int | None, scopes: frozenset[str]) -> Loaded:
        return self._indexes.caught_up(tx, model, self._indexer.dimensions, scopes)

    def _mostly_embedded(self, selection: Selection) -> bool:
        """While most rows wait for their vectors, keywords alone rank better."""
        embedded = selection.embedded_count()
        if embedded < selection.visible_count:
            self._indexer.wake()
        return embedded > 0 and 2 * embedded >= selection.visible_count

    def _reranker(self) -> OnnxEmbedder:
        embedder = self._indexer.embedder
        if not isinstance(embedder, OnnxEmbedder):
            raise BadInput("A deep recall reads an ONNX model's token vectors. Drop deep.")
        embedder.fetch()
        return embedder


def _notes(search: Search, hits: list[Hit]) -> list[str]:
    request, selection, notes = search.request, search.signals.selection, []
    if (moment := search.tx.moment) or request.wanted.valid_at:
        notes += replace(request.wanted, known_at=moment).clock_notes(search.tx.zone)
        notes += backdating_note(sum(hit.backdated for hit in hits) if moment else 0)
    if not selection.wanted_count:
        notes.append(_why_empty(search))
    elif request.mode == "hybrid" and search.signals.index.model is not None:
        waiting = selection.visible_count - selection.embedded_count()
        if waiting > _WAITING_WORTH_A_NOTE:
            notes.append(f"{waiting:,} passages are not embedded yet; `index` waits for them.")
    return notes


def _why_empty(search: Search) -> str:
    if search.tx.moment and not len(search.signals.index):
        return "The store knew nothing yet. Give a later time."
    if search.request.wanted == Filter() and not len(search.signals.index):
        return "The store is empty. Remember something, or import a file."
    return "No record passes the filters. Check their spelling against the store's status."
