"""Rows that hold an identifier, a quotation or the whole query to the letter."""

import re
from collections import defaultdict

import numpy as np

from memkernel.search.index import Index
from memkernel.search.keywords import Keywords
from memkernel.search.query import Query
from memkernel.search.selection import Selection
from memkernel.search.terms import analyse, plain, term_hash
from memkernel.store.store import Transaction

_MOST_ROWS_READ = 200
_MOST_TERMS = 64
# What would make a match part of a longer identifier: user_id in old_user_id, v1.2 in v1.2.3.
_JOINED_BEFORE = re.compile(r"[a-z0-9_]$")
_JOINED_AFTER = re.compile(r"[a-z0-9_+#]|[.-][a-z0-9]")
# main.py is found in src/main.py, but a record that has just main.py comes first.
_PART_BEFORE = re.compile(r"(?<=[a-z0-9][./-])|(?<=[a-z0-9])/")
_PART_AFTER = re.compile(r"/[a-z0-9]")
_AS_A_PART = 0.7


def exact_matches(
    tx: Transaction, index: Index, selection: Selection, query: Query, keywords: Keywords
) -> dict[int, float]:
    """For each row: 1 if it holds the whole query, else the share of its literals that it holds."""
    shares = {literal: 1 / len(query.literals) for literal in query.literals}
    if query.whole and keywords.best_coverage > 0.999:
        shares[query.whole] = 1
    found: dict[int, float] = defaultdict(float)
    for literal, share in shares.items():
        for row, fit in _rows_holding(tx, index, selection, literal):
            found[row] = min(found[row] + share * fit, 1)
    return found


def _rows_holding(
    tx: Transaction, index: Index, selection: Selection, literal: str
) -> list[tuple[int, float]]:
    terms = {term for word in literal.split()[:_MOST_TERMS] for term, _ in analyse(word)}
    rows = index.postings.holding_all(list(map(term_hash, terms))) if terms else np.zeros(0, int)
    rows = rows[selection.wanted[rows]][-_MOST_ROWS_READ:]
    if not len(rows):
        return []
    needle = " ".join(plain(literal).split()).rstrip("?.!") or literal
    texts = zip(rows.tolist(), index.passages(tx, rows), strict=True)
    return [
        (row, fit) for row, text in texts if (fit := _fit(" ".join(plain(text).split()), needle))
    ]


def _fit(text: str, needle: str) -> float:
    start, best = -1, 0.0
    while (start := text.find(needle, start + 1)) >= 0:
        end = start + len(needle)
        joined_before = _JOINED_BEFORE.match(needle[0]) and _JOINED_BEFORE.match(
            text[start - 1 : start]
        )
        joined_after = needle[-1].isascii() and _JOINED_AFTER.match(text, end)
        if not (joined_before or joined_after):
            if not (_PART_BEFORE.match(text, start) or _PART_AFTER.match(text, end)):
                return 1
            best = _AS_A_PART
    return best
