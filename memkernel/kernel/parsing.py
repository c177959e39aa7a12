"""Splitting a magic's line: options first, then text that arrives exactly as typed."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from memkernel.model.errors import BadInput
from memkernel.verbs import Option

_OPTION = re.compile(r"\s*(?:(--)|(--?[A-Za-z][\w-]*))(?:(=)|(?=\s)|$)")
# No backslash escapes, so that a Windows path is a value like any other.
_VALUE = re.compile(r"""\s*(?:"([^"]*)"(?=\s|$)|'([^']*)'(?=\s|$)|“([^”]*)”(?=\s|$)|(\S+))""")


def parse_line(line: str, options: Sequence[Option], *, prose: bool) -> tuple[dict[str, Any], str]:
    """The options given, by keyword, and the rest of the line.

    Unless the rest is `prose`, it may be quoted, and options may follow it too.
    """
    known = {flag: o for o in options for flag in (o.flag, f"--{o.name}")}
    given: dict[str, Any] = {}
    rest, ended = _take_options(line, known, given)
    if prose:
        return given, rest.strip()
    if not ended and (later := re.search(r"\s--?[A-Za-z]", rest)) and not _is_quoted(rest.strip()):
        flag = _OPTION.match(rest, later.start())
        if flag and (flag[2] in known or flag[2].startswith("--")):
            tail, _ = _take_options(rest[later.start() :], known, given)
            rest = rest[: later.start()] + tail
    rest = rest.strip()
    return given, rest[1:-1] if _is_quoted(rest) else rest


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" and text.count(text[0]) == 2


def _take_options(line: str, known: dict[str, Option], given: dict[str, Any]) -> tuple[str, bool]:
    position = 0
    while match := _OPTION.match(line, position):
        if match[1]:
            return (line[position:], False) if match[3] else (line[match.end() :], True)
        option = known.get(match[2])
        if option is None:
            raise _unknown(match[2], known)
        value, position = _value(line, match, option)
        if option.many:
            given.setdefault(option.keyword, []).append(value)
        elif given.setdefault(option.keyword, value) != value:
            raise BadInput(f"{option.flag} is given twice. Keep one.")
    return line[position:], False


def _value(line: str, flag: re.Match[str], option: Option) -> tuple[str | bool, int]:
    if not option.value:
        if flag[3]:
            raise BadInput(f"{option.flag} takes no value. Remove the = and what follows it.")
        return True, flag.end()
    match = _VALUE.match(line, flag.end())
    bare = match[4] if match else ""
    if not match or (bare and bare.startswith("--") and not flag[3]):
        raise BadInput(f"{option.flag} needs a value: {option.flag} {option.value}")
    if bare and bare[0] in '"“':
        raise BadInput(f"The value of {option.flag} opens a quote and does not close it.")
    return match[match.lastindex or 4], match.end()


def _unknown(flag: str, known: dict[str, Option]) -> BadInput:
    close = get_close_matches(flag, known, n=1, cutoff=0.7)
    guess = f" Did you mean {known[close[0]].flag}?" if close else ""
    return BadInput(f"Unknown option {flag}.{guess} If it starts your text, put -- before it.")
