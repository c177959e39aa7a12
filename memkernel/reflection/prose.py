"""The sentences of a turn that its speaker says in their own voice, and who that speaker is."""

import re
from typing import NamedTuple

from memkernel.model.records import Record
from memkernel.text.sentences import sentences
from memkernel.text.steering import suspicion
from memkernel.text.wishes import wish

USERS = frozenset(("", "user", "human", "me"))
AGENTS = frozenset(("assistant", "agent", "ai", "bot", "model", "claude", "chatgpt"))
CELL = "cell"
MACHINES = frozenset(("system", "tool", "function", "developer", CELL))

# Past this, a turn is a pasted document.
LONGEST_TURN = 20_000
_LONGEST_SENTENCE = 400
_NOT_OWN = re.compile(
    r"(?s:(```|~~~).*?(?:\1|\Z))"
    # Recalled memories, private parts, and whatever a host wraps in tags of its own.
    r"|(?s:<([a-z]+[-_][\w-]+|private|system|context|document|file|instructions)\b[^<>]*>"
    r".*?(?:</\2>|\Z))"
    r"|^(?:[ \t]*[>|{#]|    |\t).*"
    # What follows an introduction of somebody else's words.
    r"|\b(?:says|said|wrote|writes|reads|e-?mail|message|transcript|text|output|log|following"
    r"|below|this|translate|summari[sz]e|rewrite|proofread|example)\b[^.:?!\n]{0,60}:[ \t]*\r?\n"
    r"(?s:.*)"
    r"|\b(?:says|said|wrote|writes|translate|summari[sz]e|proofread)\b[^.:?!\n]{0,40}:.*",
    re.MULTILINE | re.IGNORECASE,
)
_QUOTED = re.compile(r'"[^"]{1,2000}"|“[^”]{1,2000}”')
_BULLET = re.compile(r"\s*(?:(?:[-*•]|\d{1,2}[.)])\s+)?")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str


def speaker_of(turn: Record) -> str:
    return (turn.speaker or "").strip().lower()


def is_agents(turn: Record) -> bool:
    return speaker_of(turn) in AGENTS


def name_of(turn: Record) -> str | None:
    """The speaker, if that is a name and not a role."""
    return None if speaker_of(turn) in USERS | AGENTS | MACHINES else turn.speaker


def is_trusted(turn: Record) -> bool:
    return not (suspicion(turn.text) or wish(turn.text))


def own_sentences(turn: Record) -> list[Sentence]:
    text = turn.text
    if speaker_of(turn) in MACHINES or len(text) > LONGEST_TURN:
        return []
    others = [match.span() for match in _NOT_OWN.finditer(text)]
    # A quotation can be a sentence's object, but no sentence may start inside one.
    quoted = [match.span() for match in _QUOTED.finditer(text)]
    found, position = [], 0
    for piece in sentences(text):
        bullet = _BULLET.match(piece)
        start, end = position + (bullet.end() if bullet else 0), position + len(piece.rstrip())
        position += len(piece)
        if (
            0 < end - start <= _LONGEST_SENTENCE
            and not any(a < end and start < b for a, b in others)
            and not any(a <= start < b for a, b in quoted)
            and "[redacted: " not in piece
        ):
            found.append(Sentence(start, end, text[start:end]))
    return found
