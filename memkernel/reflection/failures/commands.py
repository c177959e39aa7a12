"""Shell commands: their steps, and what shows that one was put right. Nothing here runs one."""

import re
import shlex
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

LONGEST_COMMAND = 1_000
_MOST_STEPS = 8
_MOST_PREPARATIONS = 3
_MOST_CHANGED_WORDS = 4
_OUTPUT_LINES = 40
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_PIECE = re.compile(
    # A here-document, quotes, an escape, a comment, a separator, or anything else.
    r"""<<-? ?(['"]?)([A-Za-z_]\w*+)\1.*?(?:\n\t*\2(?=\n|\Z)|\Z)|'[^']*'|"(?:[^"\\]|\\.)*+"|\\."""
    r"|(?<!\S)#[^\n]*|&&|\|\||\w+|.",
    re.DOTALL,
)
_SEPARATORS = ("&&", "||", ";", "|", "\n")
# These look and change nothing, and their status is an answer and not a failure.
_LOOKING = re.compile(
    r"(?:ls|ll|cat|head|tail|less|wc|grep|egrep|rg|find|fd|which|type|command|pwd|echo|printf|env"
    r"|stat|file|diff|cmp|test|\[|tree|du|df|ps|man|sort|uniq|jq|sleep|true|false|date|whoami|cd"
    r"|sed -n|git (?:status|log|diff|show|branch|remote|grep)|(?:pip3?|npm) (?:list|show|ls))"
    r"(?: |$)|.* (?:--help|-h|--version)$"
)
_WRITES = re.compile(r"(?<![\d&])>(?!&| ?/dev/null)")
# An edit repairs one fault of the code. It is nothing to run before the command in future.
_EDITS = re.compile(r"(?:sed|perl) -\w*i|patch\b|git (?:apply|stash|revert|checkout --)|tee\b")
_MISUSED = re.compile(
    r"not found|no such|not recogni[sz]ed|unrecogni[sz]ed|unknown (?:option|command|flag|argument)"
    r"|invalid (?:option|choice|argument)|usage:|permission denied|no module named|no rule to make"
    r"|missing script|is not a \w+ command|did you mean|(?:can't|cannot) open",
    re.IGNORECASE,
)
# Of an argument, these say how things stand today, and not that it is misspelt.
_ABSENT = re.compile(r"not found|no such|denied|open", re.IGNORECASE)
_NEWS = re.compile(
    r"error|fatal|fail|cannot|can't|missing|denied|not found|no such|unrecogni[sz]ed|unknown"
    r"|invalid|is not a \w+ command",
    re.IGNORECASE,
)


class Fix(NamedTuple):
    failed: str
    error: str
    commands: Sequence[str]
    # Whether they take the failed command's place, or come before it.
    instead: bool


def steps(command: str) -> list[str]:
    """Cut at && || ; | and line ends outside quotes, without comments and extra spaces."""
    found = [""]
    for piece in (match[0] for match in _PIECE.finditer(command)):
        if piece in _SEPARATORS:
            found.append("")
        elif piece.isspace() or piece == "\\\n":
            found[-1] += "" if found[-1].endswith(" ") else " "
        elif not (piece.startswith("#") and found[-1][-1:] in ("", " ")):
            found[-1] += piece
    return [step for own in found if (step := own.strip().removesuffix(" 2>&1"))]


def runs(command: str) -> Iterator[tuple[str, ...]]:
    """Each sequence of steps within a command that could be an earlier command of its own."""
    own = steps(command)[: 8 * _MOST_STEPS]
    for start in range(len(own)):
        ends = range(start + 1, min(start + _MOST_STEPS, len(own)) + 1)
        yield from (tuple(own[start:end]) for end in ends)


def only_looks(command: str) -> bool:
    return all(_LOOKING.match(step) and not _WRITES.search(step) for step in steps(command))


def _last_lines(output: str) -> str:
    return _COLOUR.sub("", "\n".join(output.rsplit("\n", _OUTPUT_LINES)[-_OUTPUT_LINES:]))


def telling_line(output: str) -> str:
    lines = [line.strip() for line in _last_lines(output).splitlines() if line.strip()]
    # Make's closing line names the target that failed, and not why.
    news = (line for line in reversed(lines) if _NEWS.search(line) and "*** [" not in line)
    return next(news, "".join(lines[-1:]))


def _words(command: str) -> list[str]:
    try:
        return shlex.split(" ; ".join(steps(command)))
    except ValueError:
        return command.split()


def _puts_right(failed: str, output: str, worked: str) -> bool:
    """Narrowing a failing test run also makes it pass, so the output must fault the command."""
    old, new = _words(failed), _words(worked)
    edits = [own for own in SequenceMatcher(None, old, new).get_opcodes() if own[0] != "equal"]
    gone = [word for _, a, b, _, _ in edits for word in old[a:b]]
    added = [word for _, _, _, a, b in edits for word in new[a:b]]
    if not 0 < max(len(gone), len(added)) <= _MOST_CHANGED_WORDS or "||" in worked:
        return False
    # Making a path's folder prepares for the command, and does not replace it.
    if any(path.startswith(f"{word.rstrip('/')}/") for path in gone for word in added):
        return False
    if any(word.startswith("--") and word in output for word in added):
        return True
    complaint = "\n".join(filter(_MISUSED.search, output.splitlines()))
    if not complaint or _likeness(old, new) < 0.5:
        return False
    if not gone:
        # A wrapper or a variable in front, or arguments that the program asked for.
        return new[-len(old) :] == old or old[0] in complaint or "usage:" in complaint.lower()
    if gone[0] == old[0]:
        return bool(re.search(rf"{re.escape(old[0])}: (?:command )?not found", complaint))
    # Another file that is there is no fix for one that is not, unless its name was mistyped.
    corrected = gone[0].startswith("-") or _likeness(gone, added) >= 0.7
    return corrected and any(word.lstrip("-") in complaint for word in gone)


def _respells(failed: str, output: str, worked: str) -> bool:
    """The same command, but for one word that the output says is no program, verb or option."""
    old, new = _words(failed), _words(worked)
    changed = [n for n, (was, now) in enumerate(zip(old, new, strict=False)) if was != now]
    if len(old) != len(new) or len(changed) != 1:
        return False
    was, now = (words[changed[0]].lstrip("-") for words in (old, new))
    complaints = (line for line in output.splitlines() if _MISUSED.search(line) and was in line)
    faulted = any(changed == [0] or not _ABSENT.search(line) for line in complaints)
    return faulted and _likeness([was], [now]) >= 0.6


def _likeness(old: Sequence[str], new: Sequence[str]) -> float:
    return SequenceMatcher(None, " ".join(old), " ".join(new)).ratio()


class Trail:
    """Follows a session's commands, and holds the last failure until it is fixed or left."""

    def __init__(self) -> None:
        self.interrupt()

    def interrupt(self) -> None:
        """Something else happened, such as an edit, and that may be what fixes it."""
        self._failed = self._output = ""
        self._since: list[str] = []
        # The last failure with its output, even if it only looked.
        self._latest = ("", "")

    def fail(self, command: str, output: str) -> None:
        fits = len(command) <= LONGEST_COMMAND and len(steps(command)) <= _MOST_STEPS
        latest = (command.strip(), _last_lines(output)) if fits else ("", "")
        if not only_looks(command):
            self.interrupt()
            self._failed, self._output = latest
        self._latest = latest

    def _look(self, command: str) -> Fix | None:
        """A command that only looks repairs nothing, but it can be what was meant."""
        failed, output = self._latest
        if not (failed and _respells(failed, output, command)):
            return None
        if failed == self._failed:
            self.interrupt()
        self._latest = ("", "")
        return Fix(failed, telling_line(output), [command.strip()], True)

    def succeed(self, command: str) -> Fix | None:
        if only_looks(command):
            return self._look(command) if len(command) <= LONGEST_COMMAND else None
        failed, output, since = self._failed, self._output, self._since
        self.interrupt()
        if not failed or len(command) > LONGEST_COMMAND:
            return None
        if steps(command) == steps(failed):
            # With nothing in between, it was luck.
            return Fix(failed, telling_line(output), since, False) if since else None
        if not since and (_is_prepared(failed, command) or _puts_right(failed, output, command)):
            return Fix(failed, telling_line(output), [command.strip()], True)
        edits = any(_EDITS.match(step) or _WRITES.search(step) for step in steps(command))
        if len(since) < _MOST_PREPARATIONS and not edits and not _is_variant(failed, command):
            self._failed, self._output, self._since = failed, output, [*since, command.strip()]
        return None


def _is_prepared(failed: str, worked: str) -> bool:
    """As in `npm ci && npm test`."""
    old, new = steps(failed), steps(worked)
    return new[-len(old) :] == old and not any(map(_EDITS.match, new)) and "||" not in worked


def _is_variant(failed: str, other: str) -> bool:
    return _words(other)[: len(old := _words(failed))] == old
