"""Telling a passphrase that has no quotes from a remark about one."""

import re

# Plain words, up to the end of their line or sentence.
_RUN = re.compile(r"\w{1,40}+(?:[ -]\w{1,40}+){0,23}+(?=[.!]?[ \t]{0,9}(?:\r?\n|\Z)|[.!,;] )")
_GAP = re.compile("[ -]")
# A sentence or a line of code can hardly do without one of these, and a passphrase seldom has one.
_TALK = frozenset(
    """a about after again all already also always an and any are as at await be been before being
    but by can did do does each else every for from had has have he her here him his how i if in
    into is it its just like may me more must my never new no non none not now of off on once one
    only or our out over per please same see she should so some still than that the their them then
    there they this to too under unless until up us use used using very via was we were what
    whatever when where which while who will with within without would yes yet you your
    ask auto blank boolean case change characters chars check click complete confirm default digits
    empty enter error expires failure field hash incorrect input integer invalid least length
    letters long lost mandatory maximum minimum missing number okay optional random reset safe
    secure sensitive set short str string strong success successful text todo true false unknown
    unset valid value varchar weak words wrong yield""".split()  # noqa: SIM905
)
_OF_CODE = re.compile(r"(?i:pass(?:w|phr)|secret)|_")
_DESCRIBES = re.compile(r"[a-z]{2,}(?:[^e]ed|ly|ing)", re.IGNORECASE)
_SHORTEST_WORD = 6


def passphrase_end(text: str, start: int, link: str) -> int | None:
    """Where the one that starts here ends. `link` is what joins it to its name."""
    if not (run := _RUN.match(text, start)):
        return None
    words = _GAP.split(run[0].lower())
    if not _TALK.isdisjoint(words) or _OF_CODE.search(run[0]) or _DESCRIBES.fullmatch(words[0]):
        return None
    if len(words) == 1:
        # Before a comma or after an equals sign, a lone word is a variable.
        alone = ":" in link and "=" not in link and not text.startswith((",", ";"), run.end())
        return run.end() if alone and run[0].islower() and len(run[0]) >= _SHORTEST_WORD else None
    return run.end() if len(words) >= (3 if link == " is " else 2) else None
