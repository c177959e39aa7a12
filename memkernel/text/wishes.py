"""The words by which a person asks that something not be remembered."""

import re
from enum import IntEnum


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
