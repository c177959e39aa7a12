"""What a person asks to have left out of capture."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from memkernel.memory.access import Access
from memkernel.model.records import Record
from memkernel.store import imports, revisions


class Wish(IntEnum):
    """How much is to be left out."""

    nothing = 0
    # The message and its replies.
    this = 1
    # Those, and the exchange before them.
    that = 2
    session = 3


_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.DOTALL | re.IGNORECASE)
# "I don't remember this" asks for nothing.
_SUBJECT = re.compile(
    r"\b(?:i|we|you|they|people|who)(?: (?:really|just|still|honestly|simply|also|actually))? $"
)
_WISH = re.compile(
    r"\b(?:do not|don['’]?t|never) (?:ever )?"
    r"(?:(?P<of_memory>remember|memori[sz]e)|save|store|record|capture|keep) "
    r"(?:any of |anything (?:from|in|of) )?"
    r"(?:(?P<session>(?:this|our) (?:whole |entire )?(?:session|conversation|chat))"
    r"|(?P<that>that|what i (?:just )?(?:said|wrote|told you)|my (?:last|previous) message)"
    r"|this(?: message)?|it|the following)\b"
    # "Don't save this file" is about a file.
    r"(?(of_memory)|(?= ?(?:$|[.,:;!)\-–—]|(?:please|(?:in|to) (?:your )?memory)\b)))"
    r"|(?:^|(?<=[.,:;!(] )|(?<=is )|(?<='s )|(?<=this ))off the record\b"
)


def wish(text: str) -> Wish:
    plain = " ".join(text.lower().replace("\n", " ; ").split())
    return max(
        (
            Wish.session if match["session"] else Wish.that if match["that"] else Wish.this
            for match in _WISH.finditer(plain)
            if not _SUBJECT.search(plain, max(match.start() - 20, 0), match.start())
            or match[0] == "off the record"
        ),
        default=Wish.nothing,
    )


def without_private(text: str) -> str:
    return _PRIVATE.sub("", text)


def exchanges(turns: Iterable[Record]) -> Iterator[list[Record]]:
    """Each of a person's messages with the replies to it. The turns must be in order."""
    exchange: list[Record] = []
    for turn in turns:
        if exchange and (turn.speaker == "user" or turn.session != exchange[0].session):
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
        asked = wish(first.text) if first.speaker == "user" else Wish.nothing
        if asked is Wish.session:
            yield imports.namespace_of(first.identity or b"")
        elif asked:
            before = [t for t in earlier if asked is Wish.that and t.session == first.session]
            yield from (turn.identity or b"" for turn in (*before, *exchange))
        earlier = exchange


def is_private(access: Access, source: str, session: str) -> bool:
    """Whether capture has met a wish to leave this whole session out."""
    namespace = imports.namespace_of(revisions.source_identity(source, session, ""))
    mark = access.ring[0].digest("deleted", namespace)
    with access.store.read() as tx:
        return bool(imports.deletions_among(tx, [mark]))
