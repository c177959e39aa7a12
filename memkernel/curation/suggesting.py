"""Records that hold no exact copy, but that a curator should look at before a forget."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from memkernel.curation.findings import Findings, Item, Why
from memkernel.memory.keys import SUPERSEDES
from memkernel.model.records import Record
from memkernel.search.rewordings import Passages
from memkernel.store import edges, likeness, revisions
from memkernel.store.store import Transaction

# Rewordings are sought for so many of a plan's records.
RECORDS_COMPARED = 1_000
_DERIVED_FROM = "derived_from"
_CHARACTERS_COMPARED = 2_000


def suggest(tx: Transaction, found: Findings, passages: Passages, baseline: float) -> list[Item]:
    going = [item for item in found.acting if item.action != "relabel"]
    reasons: dict[int, Why] = {}
    for number, why in (
        *_related(tx, [item.record for item in going]),
        *_alike(passages, found, going, baseline),
    ):
        reasons.setdefault(number, why)
    planned = {item.record.number for item in found.items}
    records = revisions.latest(tx, reasons.keys() - planned)
    return [Item(records[n], "review", why=why) for n, why in reasons.items() if n in records]


def _related(tx: Transaction, going: list[Record]) -> Iterator[tuple[int, Why]]:
    numbers = {record.number for record in going}
    for edge in sorted(edges.touching(tx, numbers, _DERIVED_FROM)):
        yield (edge.target, Why.origin) if edge.source in numbers else (edge.source, Why.derived)
    # An atom can cite its turn by that turn's id in their source.
    for own, other, why in (("atom", "turn", Why.origin), ("turn", "atom", Why.derived)):
        cited = {(r.scope, r.source_id) for r in going if r.type == own and r.source_id}
        rows = likeness.sharing_source_ids(tx, other, {id_ for _, id_ in cited}) if cited else []
        yield from ((number, why) for number, *place in rows if tuple(place) in cited)
    reached, frontier = set(numbers), numbers
    while frontier:
        links = edges.touching(tx, frontier, SUPERSEDES)
        frontier = {end for edge in links for end in (edge.source, edge.target)} - reached
        reached |= frontier
        yield from ((number, Why.replaced) for number in sorted(frontier))


def _alike(
    passages: Passages, found: Findings, going: list[Item], baseline: float
) -> Iterator[tuple[int, Why]]:
    compared = going[:RECORDS_COMPARED]
    texts = [item.text[:_CHARACTERS_COMPARED] for item in compared]
    whole = [item.record.number for item in compared if item.action == "erase"]
    # The vectors are compared without the GIL, so on another core.
    with ThreadPoolExecutor(1) as pool:
        close = pool.submit(passages.close_in_meaning, whole, baseline)
        sharing = list(passages.sharing_words(texts, found.plain))
    yield from ((number, Why.words) for number in sharing)
    yield from ((number, Why.meaning) for number in close.result())
