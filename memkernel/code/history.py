"""What the project's files used to define, as far as git remembers."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from memkernel.code import facts
from memkernel.code.mentions import Mention
from memkernel.store.code_index import Symbol

COMMITS = 1_000
_MOST_BYTES = 64 * 2**20
_MOST_PARSED = 1_000
_SECONDS = 20
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=MD")
_WORD = re.compile(r"[\w$]+")
_ENTRY = re.compile(r"\x01(\d+)|:100\d+ \d+ (\w+) \w+ [MD]\0([^\0]+)\0")


def _git(root: Path, *arguments: str, given: str = "") -> bytes:
    # With no protocol allowed, a partial clone cannot fetch what it lacks.
    settings = ("-c", "core.fsmonitor=", "-c", "protocol.allow=never")
    command = ["git", "--no-optional-locks", *settings, "-C", str(root), *arguments]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, input=given.encode(), capture_output=True, timeout=_SECONDS)
        return done.stdout
    return b""


def former(root: Path, mentions: Iterable[Mention], now: float) -> Iterator[tuple[Symbol, float]]:
    """Symbols with the mentions' last names in versions that were replaced, and when they were."""
    from memkernel.code.parsing import parse

    versions, by_last = _replaced(root, now), defaultdict(list)
    for mention in mentions:
        by_last[mention.last].append(mention)
    for path, at in versions.values():
        if path.rpartition("/")[2] in by_last:
            yield Symbol(path, "", "file"), at
    parsed, tried = 0, set[tuple[str, Mention]]()
    for blob, data in _contents(root, versions):
        path, at = versions[blob]
        text = data.decode(errors="replace").replace("\\n", " ")
        words = {*_WORD.findall(text), *_WORD.findall(path)}
        held = (own for last in by_last.keys() & words for own in by_last[last])
        # Of each file, only the newest version that has all the words of a mention is parsed.
        new = {(path, own) for own in held if words.issuperset(own.name.split("."))} - tried
        if new and (parsed := parsed + 1) <= _MOST_PARSED:
            tried |= new
            for own in parse(path, data).definitions:
                if facts.last_name(own.name) in by_last:
                    yield Symbol(path, *own), at


def _replaced(root: Path, now: float) -> dict[str, tuple[str, float]]:
    listed = _git(root, "diff-index", *_RAW, "HEAD", "--")
    listed += _git(root, "log", f"-{COMMITS}", "--no-show-signature", "--format=%x01%ct", *_RAW)
    versions: dict[str, tuple[str, float]] = {}
    at = now
    for time, blob, path in _ENTRY.findall(listed.decode(errors="replace")):
        if time:
            at = float(time)
        elif path.endswith(facts.SUFFIXES):
            versions.setdefault(blob, (path, at))
    return versions


def _contents(root: Path, versions: dict[str, tuple[str, float]]) -> Iterator[tuple[str, bytes]]:
    sizes, spent = {}, 0
    for line in _git(root, "cat-file", "--batch-check", given="\n".join(versions)).splitlines():
        blob, _, size = line.decode().partition(" blob ")
        fits = size and int(size) <= facts.size_limit(versions[blob][0])
        if fits and spent + int(size) <= _MOST_BYTES:
            sizes[blob], spent = int(size), spent + int(size)
    output, start = _git(root, "cat-file", "--batch", given="\n".join(sizes)), 0
    for blob, length in sizes.items():
        start = output.find(b"\n", start) + 1
        yield blob, output[start : start + length]
        start += length + 1
