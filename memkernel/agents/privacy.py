"""What a person asks to have left out of capture."""

from collections.abc import Iterable, Iterator

from memkernel.memory.access import Access
from memkernel.model.records import MID_TURN, Record
from memkernel.store import imports, revisions
from memkernel.text.wishes import Wish
from memkernel.text.wishes import wish as wish
from memkernel.text.wishes import without_private as without_private


def _is_request(turn: Record) -> bool:
    return turn.speaker == "user" and not turn.extra.get(MID_TURN)


def exchanges(turns: Iterable[Record]) -> Iterator[list[Record]]:
    """Each request, with its replies and what was sent meanwhile. The turns must be in order."""
    exchange: list[Record] = []
    for turn in turns:
        if exchange and (_is_request(turn) or turn.session != exchange[0].session):
            yield exchange
            exchange = []
        exchange.append(turn)
    if exchange:
        yield exchange


def left_out(turns: Iterable[Record]) -> Iterator[bytes]:
    """The identities of the turns, or of the whole sessions, that are not to be remembered."""
    earlier: list[Record] = []
    for exchange in exchanges(turns):
        first = exchange[0]
        wishes = [wish(turn.text) if turn.speaker == "user" else Wish.nothing for turn in exchange]
        if Wish.session in wishes:
            yield imports.namespace_of(first.identity or b"")
        elif any(wishes):
            # Said while the agent works, "that" is the request in hand.
            before = [t for t in earlier if wishes[0] is Wish.that and t.session == first.session]
            yield from (turn.identity or b"" for turn in (*before, *exchange))
        earlier = exchange


def is_private(access: Access, source: str, session: str) -> bool:
    """Whether capture has met a wish to leave this whole session out."""
    namespace = imports.namespace_of(revisions.source_identity(source, session, ""))
    mark = access.ring[0].digest("deleted", namespace)
    with access.store.read() as tx:
        return bool(imports.deletions_among(tx, [mark]))
