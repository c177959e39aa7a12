"""What the project's files used to define, as far as git remembers."""

import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from memkernel.code import facts
from memkernel.store.code_index import Symbol

COMMITS = 1_000
_MOST_BYTES = 64 * 2**20
_MOST_PARSED = 300
_SECONDS = 20
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=MD")
_ENTRY = re.compile(r"\x01(\d+)|:100\d+ \d+ (\w+) \w+ [MD]\0([^\0]+)\0")


def _git(root: Path, *arguments: str, given: str = "") -> bytes:
    # With no protocol allowed, a partial clone cannot fetch what it lacks.
    settings = ("-c", "core.fsmonitor=", "-c", "protocol.allow=never")
    command = ["git", "--no-optional-locks", *settings, "-C", str(root), *arguments]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, input=given.encode(), capture_output=True, timeout=_SECONDS)
        return done.stdout
    return b""


def former(root: Path, names: Collection[str], now: float) -> Iterator[tuple[Symbol, float]]:
    """Symbols with these last names in versions that were replaced, newest first, and when."""
    from memkernel.code.parsing import parse

    versions = _replaced(root, now)
    for path, at in versions.values():
        if path.rpartition("/")[2] in names:
            yield Symbol(path, "", "file"), at
    wanted, parsed = {name.encode() for name in names}, 0
    for blob, data in _contents(root, versions):
        if wanted.isdisjoint(re.findall(rb"[\w$\x80-\xff]+", data)):
            continue
        if (parsed := parsed + 1) > _MOST_PARSED:
            return
        path, at = versions[blob]
        for own in parse(path, data).definitions:
            if facts.last_name(own.name) in names:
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
