"""One recall over every space that a user sees."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from memkernel.memory.access import Access
from memkernel.model.errors import Denied, MemkernelError
from memkernel.search.explain import Explanation
from memkernel.search.hits import Hit, Hits
from memkernel.search.keywords import Frequencies
from memkernel.search.merging import merged
from memkernel.search.recall import Searcher
from memkernel.search.request import Request
from memkernel.store.store import Space
from memkernel.text.steering import is_steering

_HITS_COMPARED = 100
_OUTDONE = "That is its rank in its own space. In all, it is far behind, or a copy of a better hit."


def everywhere(access: Access, searcher: Searcher, request: Request) -> Hits:
    """In this space and, unless the access is to one alone, in every other that the user sees."""
    neighbours = access.neighbours
    if not access.wide or access.store.moment:
        return searcher.recall(request)
    # Most users have one space, and its search tells when that has changed.
    if not neighbours.expects_others:
        own = searcher.recall(request)
        if not (own.state and own.state.others):
            return own
    counts, notes = {}, list[str]()
    for space in neighbours.current(trusted=bool(access.bound)):
        with _sparing_the_rest(space, notes):
            if (frequencies := neighbours.open(space).searcher.frequencies(request)).total:
                counts[space] = frequencies
    if counts:
        pooled = Frequencies.pooled([searcher.frequencies(request), *counts.values()])
        request = replace(request, pooled=pooled)
    found = [searcher.recall(request)]
    for space in counts:
        with _sparing_the_rest(space, notes):
            hits = neighbours.open(space).searcher.recall(request).from_outside(space.name)
            for hit in hits:
                hit.passage()  # A row that cannot be shown fails here, not in the caller's hands.
            # What a person writes is not quarantined, but this is another person.
            found.append(hits.without(_steers) if access.watched else hits)
    hits = merged(found, request.k) if len(found) > 1 else found[0]
    hits.notes = [*hits.notes, *notes]
    return hits


def among_all(
    access: Access, searcher: Searcher, request: Request, own: Explanation
) -> Explanation:
    """A record's place in its own space, restated among the hits of every space."""
    if own.rank is None or not access.wide or access.store.moment:
        return own
    if not access.neighbours.current(trusted=bool(access.bound)):
        return own
    hits = everywhere(access, searcher, replace(request, k=max(request.k, _HITS_COMPARED)))
    bar, record = hits[: request.k][-1].parts if hits else {}, own.record
    for hit in hits:
        if (hit.space, hit.number) == (record.space, record.number):
            placed = replace(own, reason=f"rank {hit.rank}", rank=hit.rank, parts=hit.parts)
            return replace(placed, bar=bar if hit.rank > request.k else {}, note="")
    return replace(own, bar=bar, note=_OUTDONE)


def _steers(hit: Hit) -> bool:
    return any(is_steering(text) for text in (hit.text, hit.title, hit.key, hit.why) if text)


@contextmanager
def _sparing_the_rest(space: Space, notes: list[str]) -> Iterator[None]:
    """Any editor can write any row, and the user may be removed at any moment."""
    try:
        yield
    except Denied:
        pass
    except MemkernelError:
        raise
    except Exception:
        notes.append(f"{space.name} was not searched: it holds a damaged row. Tell its owner.")
