"""Finding a project's source files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from memkernel.code.facts import SUFFIXES

MOST_FILES = 20_000
MOST_ENTRIES = 200_000
_INSTALLED = frozenset(("node_modules", "site-packages", "__pycache__"))
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")

# Each .gitignore on the way down, with the path of its folder.
Rules = tuple[tuple[str, GitIgnoreSpec], ...]


@dataclass
class Walk:
    # By their paths from the root, with forward slashes.
    files: dict[str, os.stat_result] = field(default_factory=dict)
    finished: bool = True


def walk(root: Path) -> Walk:
    found, seen = Walk(), 0
    waiting = [("", _rules(root / ".git/info/exclude", ""))]
    while waiting:
        prefix, rules = waiting.pop()
        entries = _entries(root / prefix)
        if prefix and any(mark in entries for mark in _ENVIRONMENT_MARKS):
            continue
        if ".gitignore" in entries:
            rules += _rules(root / prefix / ".gitignore", prefix)
        for name, entry in entries.items():
            if (seen := seen + 1) > MOST_ENTRIES or len(found.files) >= MOST_FILES:
                found.finished = False
                return found
            if name[0] == "." or not name.isprintable():
                continue
            path = prefix + name
            with suppress(OSError):  # It went while the folder was being read.
                if entry.is_dir(follow_symlinks=False):
                    if name not in _INSTALLED and not _is_ignored(f"{path}/", rules):
                        waiting.append((f"{path}/", rules))
                elif _is_source(entry) and not _is_ignored(path, rules):
                    found.files[path] = entry.stat(follow_symlinks=False)
    return found


def _is_source(entry: os.DirEntry[str]) -> bool:
    return entry.name.endswith(SUFFIXES) and entry.is_file(follow_symlinks=False)


def _entries(folder: Path) -> dict[str, os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return {entry.name: entry for entry in sorted(entries, key=lambda entry: entry.name)}
    return {}


def _rules(file: Path, prefix: str) -> Rules:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            lines = file.read_text("utf-8-sig", "replace").splitlines()
            return ((prefix, GitIgnoreSpec.from_lines(_valid(lines))),)
    return ()


def _valid(lines: list[str]) -> Iterator[str]:
    """Git passes over a malformed pattern, and pathspec refuses the whole file for it."""
    for line in lines:
        with suppress(Exception):
            GitIgnoreSpec.from_lines([line])
            yield line


def _is_ignored(path: str, rules: Rules) -> bool:
    for prefix, spec in reversed(rules):
        if (ignored := spec.check_file(path[len(prefix) :]).include) is not None:
            return ignored
    return False
