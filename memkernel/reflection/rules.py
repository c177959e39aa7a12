"""Explicit statements in English: preferences, decisions, rules, corrections and promises.

Whatever is hedged, passing, or unclear without its context is left alone.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkernel.model import deadlines
from memkernel.model.clock import Clock
from memkernel.model.records import Record
from memkernel.reflection import prose
from memkernel.reflection.prose import Sentence

COMMITMENT = "commitment"


class Statement(NamedTuple):
    quote: Sentence
    kind: str
    corrects: bool = False
    # A model's words for it. Without them, the quote is the statement.
    wording: str | None = None


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives).replace("'", "['’]"), re.IGNORECASE)


_OBJECTION = (
    r"(?:(?:no|nope|wrong|again|actually|that's (?:wrong|not right|incorrect)|correction"
    r"|(?:as|like) i said|i (?:already |just )?(?:told you|said)(?: before| already)?"
    r"|for the (?:last|second|third) time|how many times[^:,.]{0,40})[,:;.!—–-]+\s*)"
)
_FILLER = (
    r"(?:(?:ok(?:ay)?|yes|yeah|yep|sure|right|well|great|thanks|good|fine|alright|btw|fyi"
    r"|by the way|in general|oh|hey)[,:!—–-]\s*|(?:and|but|so|also|honestly|personally|please),? )"
)
_LEAD_IN = _pattern(f"(?:{_OBJECTION}|{_FILLER})*")
_OBJECTS = _pattern(f"{_FILLER}*{_OBJECTION}")
_UNSURE = _pattern(
    r"\?|\b(?:maybe|perhaps|probably|might|suppose|hopefully|i (?:think|guess|hope|wonder))\b",
    r"\b(?:for now|for the moment|this time|just this once|yet|right now|here|used to|kidding)\b",
    r"\bthis (?:one|function|file|line|case|test|cell|part|pic|picture|photo)\b|^if\b",
)
# As the object, these point at something that the sentence does not hold.
_POINTS = (
    r"(?!(?:\w+ (?:to |on |with |at |into )?)?(?:it|that|this|these|those|them|him|her)\b"
    r"|(?:you|your|how|what|where|when|one|the (?:first|second|other|last|latter|former))\b)"
)
_SURELY = r"(?:(?:really|much|strongly|generally|usually|always|definitely|just|finally|also) )*"
_ACTIONS = (
    "use|run|add|write|put|keep|call|name|commit|push|merge|rebase|edit|change|delete|remove|touch"
    "|modify|log|print|store|save|send|ask|check|test|mock|pin|install|import|include|format|deploy"
    "|release|reply|answer|respond|show|create|make|start|open|read|update|document|prefer|avoid"
    "|skip|hard-?code|share|expose|copy|round|report|cite|sign|squash|return|raise|catch|validate"
    "|set|follow|sort|wrap|quote|escape|back up|overwrite|rename|force|assume|mention|end|leave"
    "|give|go with"
)
_ACT = rf"{_POINTS}(?:{_ACTIONS})\b"
_NOT_BUT = r"[^.]*(?:, (?:and )?not| instead of| rather than) \S"

_PREFERENCE = _pattern(
    rf"(?:i|we)(?:'d| would)? {_SURELY}prefer {_POINTS}\S",
    rf"(?:i|we)(?:'d| would) {_SURELY}rather {_POINTS}\S",
    rf"i {_SURELY}(?:don't like|do not like|dislike|hate|can't stand) (?!to ){_POINTS}\S",
    r"i (?:like|want) my \w+(?: \w+)? (?:as|in|with|without|to be) \S",
    rf"i (?:usually|always|generally) (?:want|like) (?!to ){_POINTS}\S",
    r"my (?:preferred|favou?rite) (?!(?:part|thing|one|moment|memory|bit|is)s?\b)"
    rf"\w+(?: \w+){{0,3}} (?:is|are) {_POINTS}\S",
    rf"{_POINTS}(?!which|there|they|he\b|she\b)[\w' ]{{2,40}} (?:is|are) my favou?rite "
    r"(?!(?:part|thing|one|moment|memory|bit|and|for|to|too|because)s?\b)\w+(?: \w+)?[.!]?$",
    r"call me (?-i:[A-Z])\w+(?: from now on|, please)?[.!]?$",
)
_DECISION = _pattern(
    r"(?:after [\w ]{1,40},? )?(?:"
    rf"(?:we(?:'ve| have)?|i(?:'ve| have)) {_SURELY}(?:decided|agreed) (?:to|on|against|that) "
    rf"|(?:we|i)(?:'ve| have)? {_SURELY}(?:chose|chosen|settled on|opted for|standardi[sz]ed on"
    r"|decided on|decided against|switched (?:from [\w .-]{1,40} )?to) (?!to |\w+ly\b)"
    r"|(?:let's|we'll|we will|we're|we are) (?:go|going|stick|sticking) with (?!my |our )"
    rf"|(?:final )?decision: ){_POINTS}\S",
)
_STANDING = _pattern(
    rf"(?:(?:remember to|make sure (?:to|you)|you (?:should|must)|we) )?(?:always|never) {_ACT}",
    rf"(?:don't|do not) ever {_ACT}",
    r"(?:from now on|going forward|in (?:the )?future|next time),? (?:please |we )?"
    rf"(?:always |never |don't |do not |only )?{_ACT}",
    rf"(?:in|for) this (?:repo|repository|project|codebase|team),? (?:we |always |never )+{_ACT}",
    rf"(?:don't |do not |only )?{_ACT}(?!.*\bthere\b).* (?:from now on|going forward)\b",
    r"(?:all|every) [\w -]{1,40} must (?:always |never |not )?\w+ \S",
)
_STOP_DOING = _pattern(rf"stop {_POINTS}\w+ing \S")
_ORDER = _pattern(rf"(?:we )?{_ACT}{_NOT_BUT}", rf"(?:don't|do not) {_ACT} \S")
_PUT_RIGHT = _pattern(rf"(?:the|our|my) [\w -]{{1,60}}{_NOT_BUT}")
_FOR_THE_RECORD = _pattern(r"(?:(?:remember|keep in mind|bear in mind) that|for the record,) ")
_PROMISE = _pattern(
    r"(?:i|we)(?:'ll| will| promise to|'m going to|'re going to| am going to| need to| have to) "
    rf"{_SURELY}{_POINTS}"
    r"(?!(?:be|never|not|always|try|see|have|miss|need|feel|go|think|talk|catch|probably)\b)\w+ \S"
)
_REMINDER = _pattern(rf"remind me to {_POINTS}\w+ \S")
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WHEN = _pattern(
    rf"\b(?:tomorrow|(?:next|this) {_DAY}|in (?:a|\d\d?|one|two|three|four) (?:day|week|month)s?"
    r"|(?:(?<=\bby )|(?<=\bon )|(?<=\bbefore ))"
    rf"(?:{_DAY}|\d{{4}}-\d\d-\d\d|\d\d?(?:st|nd|rd|th)? {_MONTH}(?: \d{{4}})?"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?|(?:the )?end of (?:the )?(?:day|week|month)))"
    r"(?: (?:at )?\d\d?(?::\d\d)? ?[ap]m| at \d\d:\d\d)?\b(?!')"
)


def plain(quote: str) -> str:
    """The sentence without the words that only tie it to the conversation."""
    lead_in = _LEAD_IN.match(quote)
    rest = quote[lead_in.end() if lead_in else 0 :]
    noting = _FOR_THE_RECORD.match(rest)
    rest = rest[noting.end() if noting else 0 :] or quote
    # A first word such as pytest or iOS may be a name.
    opening = rest.partition(" ")[0]
    return rest[0].upper() + rest[1:] if rest != quote and opening.islower() else rest


def due_of(quote: str, turn: Record) -> str | None:
    """As it was meant when it was said. A phrase with two readings gives none."""
    if len(phrases := _WHEN.findall(quote)) != 1:
        return None
    meant = deadlines.readings(phrases[0], Clock(turn.zone, lambda: turn.at))
    return meant[0].isoformat() if len(meant) == 1 else None


def statements(turn: Record, *, to_agent: bool) -> Iterator[Statement]:
    """Between people, "never give up" is advice. Said `to_agent`, an imperative is a rule."""
    objected = False
    for sentence in prose.own_sentences(turn):
        said = sentence.text
        lead_in = _LEAD_IN.match(said)
        rest = said[lead_in.end() if lead_in else 0 :]
        objected |= bool(_OBJECTS.match(said))
        if not rest:
            continue
        if not _UNSURE.search(rest) and len(rest.split()) > 2:
            if _PROMISE.match(rest) and _WHEN.search(rest) and " if " not in rest:
                yield Statement(sentence, COMMITMENT)
            elif not prose.is_agents(turn) and (kind := _kind(said, rest, objected, to_agent)):
                yield Statement(sentence, kind, objected or bool(_STOP_DOING.match(rest)))
        objected = False


def _kind(said: str, rest: str, objected: bool, to_agent: bool) -> str | None:
    if _PREFERENCE.match(rest):
        return "preference"
    if _DECISION.match(rest):
        return "decision"
    if objected and (_PUT_RIGHT.match(rest) or said.lower().startswith("correction")):
        return "fact"
    if not to_agent:
        return None
    if _STANDING.match(rest) or _STOP_DOING.match(rest) or (objected and _ORDER.match(rest)):
        return "constraint"
    if _REMINDER.match(rest):
        return COMMITMENT
    return "fact" if _FOR_THE_RECORD.match(rest) else None
