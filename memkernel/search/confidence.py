"""Whether a query's hits look like an answer, or only like the least bad of what there is."""

import math

from memkernel.search import weights
from memkernel.search.ranking import Ranking
from memkernel.search.signals import Signals

JUDGED = 5
# Past this size, a store holds most common words whatever it is about.
_LARGE = 10_000


def evidence(signals: Signals, ranking: Ranking) -> dict[str, float]:
    """What the best few hits have to show, in terms that do not depend on the other rows."""
    table = {name: values[:JUDGED].tolist() for name, values in ranking.table.items()}
    anchors = [*table.get("speaker", []), *table.get("date", [])]
    found = {
        "always": 1.0,
        "words known": float(signals.keywords.shares.sum()),
        "query length": math.log(max(signals.keywords.term_count, 1)),
        "person or date": max(anchors, default=0),
        "unknown name": float(not signals.keywords.absent.isdisjoint(signals.query.proper_terms)),
        "store size": math.log(min(signals.selection.visible_count + 1, _LARGE)),
    }
    if signals.meaning:
        found["cosine"] = max(table["meaning"], default=0) * signals.meaning.scale
    else:
        both = zip(table["words"], table["nearby words"], strict=True)
        found["words covered"] = max(map(sum, both), default=0)
    return found


def is_verbatim(ranking: Ranking) -> bool:
    """True if a hit has every word of the query, or one of its identifiers."""
    best = {name: values[:JUDGED].max(initial=0) for name, values in ranking.table.items()}
    return bool(best["words"] > 0.99 or best.get("exact", 0) > 0)


def is_weak(signals: Signals, ranking: Ranking) -> bool:
    rule = weights.ANSWERED if signals.meaning else weights.ANSWERED_BY_KEYWORD
    found = evidence(signals, ranking)
    return not is_verbatim(ranking) and sum(found[name] * rule[name] for name in rule) < 0
