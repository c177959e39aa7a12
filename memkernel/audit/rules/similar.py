"""Atoms that are worded too freely for the word lists, and that a model finds alike."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from memkernel.audit.language import doubts
from memkernel.audit.language.claims import Claim
from memkernel.audit.rules.copies import Family, find_copies
from memkernel.audit.rules.spec import Group, Rule
from memkernel.audit.survey import Survey, grouped
from memkernel.model.views import counted
from memkernel.store import audits, chunks

Vectors = NDArray[np.float32]
_Test = Callable[[Claim, Claim], bool]

# Below these, a pair is not looked at.
_CLOSE, _WORTH_JUDGING = 0.86, 0.72
_NEIGHBOURS = 3
# A larger block is halved, so that the work grows with n log n.
_LARGEST_BLOCK = 2_000
_SAMPLE = 200
# The word lists are English, and the default model gives other scripts near-identical vectors.
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}]{2}")


class _Pair(NamedTuple):
    earlier: Family
    later: Family
    score: float


def _candidates(survey: Survey) -> list[_Pair]:
    families = [
        family
        for family in survey.shared(find_copies).families
        if family.head.text.isascii() or not _OTHER_SCRIPT.search(family.head.text)
    ]
    judged = survey.settings.judge is not None
    anchors = doubts.particulars if judged else doubts.anchors
    common = {w.term for family in families for w in family.claim.words if w.kind == "plain"}
    blocks = grouped(families, lambda family: (family.context, anchors(family.claim, common)))
    blocks = [block for block in blocks if len(block) > 1]
    stored = _stored_vectors(survey, [family for block in blocks for family in block])
    if not stored:
        return []
    floor = _unrelated(_unit(list(stored.values())[:: len(stored) // _SAMPLE + 1]))
    threshold = floor + (1 - floor) * (_WORTH_JUDGING if judged else _CLOSE)
    pairs = []
    for block in blocks:
        if len(block := [family for family in block if family.head.number in stored]) > 1:
            vectors = _unit([stored[family.head.number] for family in block])
            pairs += [
                _Pair(block[earlier], block[later], (cosine - floor) / (1 - floor))
                for earlier, later, cosine in sorted(_close_pairs(vectors, threshold))
            ]
    return pairs


def _find(survey: Survey) -> Iterator[Group]:
    pairs = survey.shared(_candidates)
    if (judge := survey.settings.judge) is None:
        agreeing = [p for p in pairs if doubts.may_agree(p.earlier.claim, p.later.claim, p.score)]
        evidence = "similarity {:.2f}, and the same names, numbers and dates"
        return _groups(agreeing, doubts.is_one_edit, evidence)
    pairs = [p for p in pairs if not _any_wordings(doubts.plainly_differ, p.earlier, p.later)]
    scores = judge.both_ways([(p.earlier.head.text, p.later.head.text) for p in pairs])
    agreeing = [
        pair._replace(score=score)
        for pair, score in zip(pairs, scores, strict=True)
        if score >= doubts.proof_needed(pair.earlier.claim, pair.later.claim)
    ]
    return _groups(agreeing, doubts.plainly_differ, "each follows from the other ({:.2f})")


def _stored_vectors(survey: Survey, families: Sequence[Family]) -> dict[int, bytes]:
    models = [model.id for model in chunks.models(survey.tx)]
    model = survey.access.indexer.known_model or max(models, default=0)
    short = [f.head.number for f in families if len(f.head.text) < 500]
    stored = audits.whole_vectors(survey.tx, model, short)
    if missing := len(short) - len(stored):
        survey.notes.append(
            f"Possible paraphrases were not sought for {counted(missing, 'atom')} with no "
            "embedding. `%memory index` makes them."
        )
    return stored


def _unit(stored: Sequence[bytes]) -> Vectors:
    vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1).astype(np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    return vectors


def _unrelated(sample: Vectors) -> float:
    """Unrelated texts have a cosine near 0 under some models, and near 0.7 under others."""
    if len(sample) < _SAMPLE // 4:
        return 0
    return float(np.clip(np.quantile(sample @ sample.T, 0.02), 0, 0.8))


def _close_pairs(vectors: Vectors, threshold: float) -> set[tuple[int, int, float]]:
    """Each row with its nearest earlier rows."""
    pairs = set()
    for rows in _parts(vectors, np.arange(len(vectors))):
        cosines = np.tril(vectors[rows] @ vectors[rows].T, -1)
        for later in np.flatnonzero(cosines.max(axis=1) >= threshold):
            row = cosines[later]
            close = np.flatnonzero(row >= threshold)
            for earlier in close[np.argsort(-row[close])[:_NEIGHBOURS]]:
                pairs.add((int(rows[earlier]), int(rows[later]), float(row[earlier])))
    return pairs


def _parts(vectors: Vectors, rows: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    if len(rows) <= _LARGEST_BLOCK:
        yield np.sort(rows)
        return
    # Close vectors are least often parted by a cut across the direction of greatest spread.
    sample = vectors[rows[:: len(rows) // _SAMPLE]]
    direction = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]
    for half in np.array_split(rows[np.argsort(vectors[rows] @ direction)], 2):
        yield from _parts(vectors, half)


def _groups(pairs: Sequence[_Pair], differ: _Test, evidence: str) -> Iterator[Group]:
    """Each joins one earlier family, unless it differs from one that has joined it already."""
    followers: dict[int, list[_Pair]] = {}
    placed: set[int] = set()
    for pair in pairs:
        leader, joining = pair.earlier.head.number, pair.later.head.number
        others = [pair.earlier, *(p.later for p in followers.get(leader, [])[:_NEIGHBOURS])]
        if placed.isdisjoint((leader, joining)) and not any(
            _any_wordings(differ, other, pair.later) for other in others
        ):
            followers.setdefault(leader, []).append(pair)
            placed.add(joining)
    for own in followers.values():
        records = [own[0].earlier.head, *(pair.later.head for pair in own)]
        yield Group(records, evidence.format(min(pair.score for pair in own)), records[0])


def _any_wordings(test: _Test, first: Family, second: Family) -> bool:
    return any(test(a, b) for a in first.wordings for b in second.wordings)


RULES = (
    Rule(
        "possible paraphrases",
        "low",
        "review",
        "Only a model says that these are alike. Read them before you merge them.",
        _find,
        reads=_candidates,
    ),
)
