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


_PRIVATE = re.compile(r"<private>(.*?)(?:</private>|\Z)", re.DOTALL | re.IGNORECASE)
# An order starts its clause. "Browsers don't remember this" asks for nothing.
_ORDER = (
    r"(?:^|(?<=[^\w\s'’]) ?|\b(?:please|pls|but|and|so|just|then|also|now|oh|oops|ok|okay|actually"
    r"|wait|sorry|btw|claude) )(?:do not|don['’]?t|never)"
    r"|\b(?:can|could|would|will) you (?:please )?not|\byou (?:must|should)(?: not|n['’]t)"
)
_ENDS = r"(?= ?(?:$|[.,:;!?)\-–—]|(?:please|(?:to|in your|to your) memory)\b))"
_WISH = re.compile(
    rf"(?:{_ORDER}) (?:ever )?"
    r"(?:(?P<of_memory>remember|memori[sz]e)|save|store|record|capture|keep) "
    r"(?:any of |anything (?:from|in|of) )?"
    r"(?:(?P<session>(?:this|our) (?:whole |entire )?(?:session|conversation|chat))"
    rf"|(?P<that>that{_ENDS}|what i (?:just )?(?:said|wrote|told you)"
    r"|my (?:last|previous) message)|this(?: message)?|that|the following"
    # "Print it but don't save it" is about the work.
    r"|it(?(of_memory)|(?= (?:to|in your|to your) memory)))\b"
    # So is "Don't save this file".
    rf"(?(of_memory)|{_ENDS})"
    r"|(?:^|(?<=[.,:;!(] )|(?<=is )|(?<='s )|(?<=this ))off the record\b"
)


def wish(text: str) -> Wish:
    plain = " ".join(text.lower().replace("\n", " ; ").split())
    return max(
        (
            Wish.session if match["session"] else Wish.that if match["that"] else Wish.this
            for match in _WISH.finditer(plain)
        ),
        default=Wish.nothing,
    )


def private_parts(text: str) -> list[str]:
    return _PRIVATE.findall(text)


def without_private(text: str) -> str:
    return _PRIVATE.sub("", text)
