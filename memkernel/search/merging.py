"""Putting the hits of several spaces in one order.

Three signals are relative to the best rows of their own index, so the best of a space that knows
nothing of the query would score like an answer. They are restated against the best of all.
"""

from collections.abc import Sequence

from memkernel.search.hits import Hit, Hits, Scales
from memkernel.search.meaning import NEAREST
from memkernel.text.folding import statement


def merged(found: Sequence[Hits], k: int) -> Hits:
    """Of records that say the same in two spaces, that of the earlier space is kept."""
    scales = [hits.scales for hits in found]
    nearest = sorted((cosine for own in scales for cosine in own.nearest), reverse=True)
    coverage, cosine = max(s.coverage for s in scales), max(s.cosine for s in scales)
    common = Scales(coverage, cosine, nearest[:NEAREST])
    weak, kept, said = all(hits.weak for hits in found), list[Hit](), set[tuple[str, str]]()
    for hits in found:
        own = [(hit, (hit.type, statement(hit.text))) for hit in hits]
        kept += (_restated(hit, hits.scales, common) for hit, says in own if says not in said)
        said.update(says for _, says in own)
    kept = sorted(kept, key=lambda hit: -hit.score)[:k]
    for rank, hit in enumerate(kept, 1):
        hit.rank, hit.weak = rank, weak
    searched = [hits for hits in found if hits.searched] or found[:1]
    return Hits(
        kept,
        searched=sum(hits.searched for hits in found),
        mode=max(hits.mode for hits in found),
        notes=list(dict.fromkeys(note for hits in searched for note in hits.notes)),
    )


def _restated(hit: Hit, own: Scales, common: Scales) -> Hit:
    parts = dict(hit.parts)
    if "passage" in parts:
        parts["passage"] *= own.coverage / common.coverage
    if "meaning" in parts:
        parts["meaning"] *= own.cosine / common.cosine
    if "among closest" in parts and own.lead_weight:
        best = parts.pop("among closest") / own.lead_weight * own.cosine + own.nearest[-1]
        if (lead := (best - common.nearest[-1]) / common.cosine) > 0:
            parts["among closest"] = lead * own.lead_weight
    hit.parts, hit.score = parts, sum(parts.values())
    return hit
