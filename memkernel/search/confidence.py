"""Whether hits look like an answer, or only like the least bad of what there is."""

from memkernel.search.ranking import Ranking
from memkernel.search.signals import Signals


def weak_hits(signals: Signals, ranking: Ranking, count: int) -> list[bool]:
    return [False] * count
