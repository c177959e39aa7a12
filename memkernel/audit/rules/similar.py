"""Atoms that the embedding finds alike, and in which the audit finds no difference of fact."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from memkernel.audit.language import lexicon
from memkernel.audit.language.claims import Claim
from memkernel.audit.language.contrast import any_opposed
from memkernel.audit.language.sameness import same_parts
from memkernel.audit.language.words import Word, family_of
from memkernel.audit.rules.copies import Family, find_copies
from memkernel.audit.rules.spec import Group, Rule
from memkernel.audit.survey import Survey, grouped
from memkernel.model.views import counted
from memkernel.store import audits, chunks

Vectors = NDArray[np.float32]

_CLOSE = 0.88
_NEIGHBOURS = 3
# A larger block is halved, so that the work grows with n log n.
_LARGEST_BLOCK = 2_000
_SAMPLE = 200
# The word lists are English, and the default model gives other scripts near-identical vectors.
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}]{2}")


def _find(survey: Survey) -> Iterator[Group]:
    families = [
        family
        for family in survey.shared(find_copies).families
        if family.head.text.isascii() or not _OTHER_SCRIPT.search(family.head.text)
    ]
    common = {w.term for family in families for w in family.claim.words if w.kind == "plain"}
    blocks = grouped(families, lambda family: (family.context, _anchors(family.claim, common)))
    blocks = [block for block in blocks if len(block) > 1]
    stored = _stored_vectors(survey, [family for block in blocks for family in block])
    if not stored:
        return
    threshold = _threshold(_unit(list(stored.values())[:: len(stored) // _SAMPLE + 1]))
    for block in blocks:
        if len(block := [family for family in block if family.head.number in stored]) > 1:
            vectors = _unit([stored[family.head.number] for family in block])
            yield from _groups(block, sorted(_close_pairs(vectors, threshold)))


def _anchors(claim: Claim, common: set[str]) -> frozenset[str]:
    """The names, numbers, dates and denials, which a paraphrase cannot change."""
    return frozenset(
        word.term
        for word in claim.words
        if (word.term and (word.kind not in ("plain", "opening") or word.form in lexicon.MODALS))
        or (word.kind == "opening" and word.term not in common)
    )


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


def _threshold(sample: Vectors) -> float:
    """Unrelated texts have a cosine near 0 under some models, and near 0.7 under others."""
    unrelated = float(np.clip(np.quantile(sample @ sample.T, 0.02), 0, 0.8))
    return _CLOSE + (1 - _CLOSE) * (unrelated if len(sample) >= _SAMPLE // 4 else 0)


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


def _groups(block: Sequence[Family], pairs: Sequence[tuple[int, int, float]]) -> Iterator[Group]:
    followers: dict[int, dict[int, float]] = {}
    placed: set[int] = set()
    for earlier, later, cosine in pairs:
        others = [earlier, *islice(followers.get(earlier, ()), _NEIGHBOURS)]
        if (
            placed.isdisjoint((earlier, later))
            and _may_agree(block[earlier].claim, block[later].claim)
            and not any(_differ_on_purpose(block[at], block[later]) for at in others)
        ):
            followers.setdefault(earlier, {})[later] = cosine
            placed.add(later)
    for leader, own in followers.items():
        records = [block[at].head for at in (leader, *own)]
        evidence = f"similarity {min(own.values()):.2f}, and the same names, numbers and dates"
        yield Group(records, evidence, records[0])


def _may_agree(first: Claim, second: Claim) -> bool:
    ours, theirs = _own_words(first, second), _own_words(second, first)
    return (
        first.past == second.past
        and _first_name(first) == _first_name(second)
        and not any_opposed(ours, theirs)
        and _qualified(first, ours).isdisjoint(_qualified(second, theirs))
        and same_parts(first, second)
    )


def _own_words(claim: Claim, other: Claim) -> list[Word]:
    return [word for word in claim.words if word.term and word.term not in other.terms]


def _first_name(claim: Claim) -> str:
    """Who does it, where the statement names two."""
    names = [slot.term for slot in claim.slots if slot.word.kind in ("name", "opening")]
    return names[0] if any(slot.word.kind == "name" for slot in claim.slots) and names[1:] else ""


def _differ_on_purpose(first: Family, second: Family) -> bool:
    return any(_is_one_edit(a, b) for a in first.wordings for b in second.wordings)


def _is_one_edit(first: Claim, second: Claim) -> bool:
    """In wording that is otherwise the same, a word that is changed or added is the point."""
    own = (_own_words(first, second), _own_words(second, first))
    changed = [len(words) for words in own]
    if changed == [1, 1] and len({family_of(words[0].form) for words in own}) == 1:
        return False
    ours, theirs = (
        [term for term in claim.terms if term in other.terms]
        for claim, other in ((first, second), (second, first))
    )
    if ours != theirs or not any(changed):
        return not any(changed)
    glue = [[w.kind for w in claim.words if not w.term] for claim in (first, second)]
    return glue[0] == glue[1] or min(changed) == 0 or max(changed) == 1


def _qualified(claim: Claim, own: Sequence[Word]) -> set[str]:
    """The shared words that the claim's own ones stand before: the tea of green tea."""
    return {after.term for word, after in pairwise(claim.words) if word in own and after.term}


RULES = (
    Rule(
        "possible paraphrases",
        "low",
        "review",
        "Only an embedding says that these are alike. Read them before you merge them.",
        _find,
    ),
)
