"""Reranking the best candidates token by token, with the model that embedded them."""

import math
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np

from memkernel.search import weights
from memkernel.search.columns import Scores
from memkernel.search.embedders import OnnxEmbedder
from memkernel.search.onnx import CORES
from memkernel.search.ranking import Ranking, total
from memkernel.search.signals import Signals, pull_of
from memkernel.search.terms import query_terms, term_hash
from memkernel.store.store import Transaction

CANDIDATES = 50
# Long passages are fewer, so that the time is bounded.
_MOST_TOKENS = 2_600
_STOP_WORD_SHARE = 0.1
_QUERY_WORD = re.compile(r"\w+|[^\w\s]")
_LONGEST_QUERY = 2_000


def rerank(
    tx: Transaction,
    signals: Signals,
    ranking: Ranking,
    model: OnnxEmbedder,
    chosen: Mapping[str, float],
) -> Ranking:
    if not len(ranking.rows):
        return ranking
    match = token_match(tx, signals, ranking, model)
    # What was not read again counts as the worst of what was.
    padded = np.pad(match, (0, len(ranking.rows) - len(match)), constant_values=match.min())
    table = ranking.table | {"token match": padded}
    fitted = weights.DEEP if signals.meaning else {"token match": weights.DEEP["token match"]}
    used = {**ranking.weights, **fitted, **chosen}
    order = np.argsort(-total(table, used), kind="stable")
    return Ranking(ranking.rows[order], {name: v[order] for name, v in table.items()}, used)


def token_match(tx: Transaction, signals: Signals, ranking: Ranking, model: OnnxEmbedder) -> Scores:
    """For the first candidates: how well each query token is matched in them or next to them."""
    index, rows = signals.index, ranking.rows[:CANDIDATES]
    texts = index.passages(tx, rows)
    fitting = sum(size <= _MOST_TOKENS for size in accumulate(map(model.token_count, texts)))
    rows, query = rows[:fitting], signals.query.meaning[:_LONGEST_QUERY]
    with ThreadPoolExecutor(CORES) as pool:
        asked, *said = pool.map(lambda text: _unit_tokens(model, text), [query, *texts[:fitting]])
    best = np.array([np.einsum("qd,td->qt", asked, own).max(axis=1) for own in said])
    best /= best.max(axis=0).clip(0.05)
    neighbours, gaps = index.layout.neighbours(rows)
    links = ((neighbours[:, :, None] == rows) * pull_of(gaps)[:, :, None]).max(axis=0)
    best = np.maximum(best, (links[:, :, None] * best).max(axis=1))
    match: Scores = np.average(best, axis=1, weights=_importance(signals, model, query, len(asked)))
    return match.astype(np.float32)


def _unit_tokens(model: OnnxEmbedder, text: str) -> Scores:
    vectors = model.token_vectors(text)
    # The first and last tokens only mark the text's ends.
    inner = vectors[1:-1] if len(vectors) > 2 else vectors
    unit: Scores = inner / np.linalg.norm(inner, axis=1, keepdims=True)
    return unit


def _importance(
    signals: Signals, model: OnnxEmbedder, query: str, tokens: int
) -> list[float] | None:
    """Each token's share of its word's rarity. None if words and tokens cannot be aligned."""
    importance = []
    visible = signals.selection.visible
    for word in _QUERY_WORD.findall(query):
        terms = query_terms(word)
        found = signals.index.postings.find(list(map(term_hash, terms)))
        holders = min(np.count_nonzero(visible[rows]) for rows, _ in found)
        size = signals.selection.visible_count
        rarity = math.log1p(size / (1 + (holders if word[0].isalnum() else size)))
        share = _STOP_WORD_SHARE + any(term in signals.query.terms for term in terms)
        pieces = model.token_count(word)
        importance += [rarity * share / max(pieces, 1)] * pieces
    return importance if len(importance) == tokens else None
