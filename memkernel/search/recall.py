"""Answering a query from the index, brought up to date first."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from memkernel.model.clock import to_micros
from memkernel.model.errors import BadInput
from memkernel.model.filters import Filter
from memkernel.model.records import Record, fields_of
from memkernel.search import confidence, deep, weights
from memkernel.search.candidates import Shortlister
from memkernel.search.chunking import heading
from memkernel.search.columns import Scores
from memkernel.search.embedders import OnnxEmbedder
from memkernel.search.hits import Hit, Hits
from memkernel.search.index import Index
from memkernel.search.indexer import Indexer
from memkernel.search.keywords import Keywords
from memkernel.search.literals import exact_matches
from memkernel.search.meaning import Meaning
from memkernel.search.query import Query, parse
from memkernel.search.ranking import EXACT_UP_TO, Ranking, rank
from memkernel.search.request import Request
from memkernel.search.selection import Selection, Selections
from memkernel.search.signals import Signals
from memkernel.store import revisions
from memkernel.store.store import Store, Transaction

_WEIGHTINGS_KEPT = 4


class _Loaded:
    """An index, with what is cached from it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.selections = Selections(index)
        self._shortlisters: dict[tuple[object, ...], Shortlister] = {}

    def shortlister(self, request: Request, *, with_model: bool) -> Shortlister:
        key = (with_model, *request.weights.items())
        if key not in self._shortlisters:
            if len(self._shortlisters) >= _WEIGHTINGS_KEPT:
                self._shortlisters.clear()
            fitted = weights.WITH_MODEL if with_model else weights.KEYWORD_ONLY
            self._shortlisters[key] = Shortlister(
                self.index, {**fitted, **weights.FIXED, **request.weights}
            )
        return self._shortlisters[key]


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
        self._shortlister, self._reranker = shortlister, reranker

    def scores_every_row(self) -> bool:
        return self.request.exact or self.signals.selection.visible_count <= EXACT_UP_TO

    def ranking(self, wanted: int) -> Ranking:
        shortlister = None if self.request.exact else self._shortlister
        wanted = max(wanted, deep.CANDIDATES if self._reranker else confidence.JUDGED)
        ranking = rank(self.signals, self._shortlister.weights, shortlister, wanted)
        return (
            deep.rerank(self.tx, self.signals, ranking, self._reranker, self.request.weights)
            if self._reranker
            else ranking
        )

    def hits(self, ranking: Ranking, count: int) -> list[Hit]:
        index, rows = self.signals.index, ranking.rows[:count]
        numbers = index.record.values[rows].tolist()
        records = revisions.latest(self.tx, numbers)
        columns = (numbers, ranking.parts(count), index.span.values[rows].tolist())
        weak, terms = confidence.is_weak(self.signals, ranking), self.signals.query.shown_terms
        return [
            Hit(
                **fields_of(records[number]),
                rank=position,
                score=sum(parts.values()),
                parts=parts,
                weak=weak,
                span=_span_in_text(records[number], *span),
                terms=terms,
            )
            for position, (number, parts, span) in enumerate(zip(*columns, strict=True), 1)
        ]


def _span_in_text(record: Record, start: int, end: int) -> tuple[int, int]:
    offset, size = len(heading(record)), len(record.text)
    return min(max(start - offset, 0), size), min(max(end - offset, 0), size)


class Searcher:
    def __init__(self, store: Store, indexer: Indexer) -> None:
        self._store, self._indexer = store, indexer
        self._loaded: _Loaded | None = None
        self._lock = threading.RLock()

    def drop(self) -> None:
        """Let go of the index, and with it the terms of whatever was forgotten."""
        self._loaded = None

    def recall(self, request: Request) -> Hits:
        with self.search(request) as search:
            hits = search.hits(search.ranking(request.k), request.k)
            signals = search.signals
            notes = [] if signals.selection.wanted_count else [_why_empty(search)]
        mode = "keyword and meaning" if signals.meaning else "keyword"
        return Hits(hits, searched=signals.selection.wanted_count, mode=mode, notes=notes)

    @contextmanager
    def search(self, request: Request) -> Iterator[Search]:
        indexer = self._indexer
        reranker = self._reranker() if request.deep else None
        model = indexer.model() if request.mode == "hybrid" else indexer.known_model
        with self._snapshot(request, model) as (_, _, selection):
            query = parse(request.text, selection.names, self._store.clock, selection.years)
            mask = selection.embedded()
            embedded = selection.visible_count if mask is None else int(np.count_nonzero(mask))
        vector = None
        if request.mode == "hybrid":
            indexer.say_once(indexer.obstacle())
            if embedded < selection.visible_count:
                indexer.wake()
            # While most rows wait for their vectors, keywords alone rank better.
            if embedded and 2 * embedded >= selection.visible_count:
                # No lock is held here, since an endpoint can take seconds.
                vector = indexer.embed_query(query.meaning)
        with self._snapshot(request, model) as (tx, loaded, selection):
            signals = self._signals(tx, loaded.index, selection, query, vector, request)
            shortlister = loaded.shortlister(request, with_model=vector is not None)
            yield Search(tx, request, signals, shortlister, reranker)

    def _reranker(self) -> OnnxEmbedder:
        embedder = self._indexer.embedder
        if not isinstance(embedder, OnnxEmbedder):
            raise BadInput(
                "A deep recall reads token vectors, so it needs an ONNX model. Drop deep."
            )
        embedder.fetch()
        return embedder

    def _signals(
        self,
        tx: Transaction,
        index: Index,
        selection: Selection,
        query: Query,
        vector: Scores | None,
        request: Request,
    ) -> Signals:
        meaning = None
        if vector is not None:
            scan = not request.exact and selection.visible_count > EXACT_UP_TO
            meaning = Meaning(index, selection, vector, self._indexer.baseline, scan=scan)
        keywords = Keywords(index, selection, query.terms)
        exact = exact_matches(tx, index, selection, query)
        return Signals(index, selection, query, keywords, meaning, exact)

    @contextmanager
    def _snapshot(
        self, request: Request, model: int | None
    ) -> Iterator[tuple[Transaction, _Loaded, Selection]]:
        with self._lock, self._store.read() as tx:
            # An interrupt while catching up must not leave a half-updated index behind.
            loaded, self._loaded = self._loaded, None
            index = loaded.index if loaded else None
            behind = index is not None and index.seen_change != tx.last_change
            if not (
                loaded
                and index is not None
                and (index.epoch, index.model) == (tx.state.epoch, model)
                and not (behind and (index.seen_change > tx.last_change or index.is_worn()))
            ):
                del index
                loaded = _Loaded(Index(tx.state.epoch, model, self._indexer.dimensions))
            loaded.index.catch_up(tx)
            now = to_micros(tx.now)
            selection = loaded.selections.get(request.wanted, now, trusted=request.trusted)
            self._loaded = loaded
            yield tx, loaded, selection


def _why_empty(search: Search) -> str:
    if search.request.wanted == Filter() and not len(search.signals.index):
        return "The store is empty. Remember something, or import a file."
    return "No record passes the filters. Check their spelling against the store's status."
