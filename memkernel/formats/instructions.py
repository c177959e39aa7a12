"""Standing instructions for agents: CLAUDE.md, AGENTS.md, and the files that they import."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memkernel.formats.claude_code import claude_home
from memkernel.formats.markdown import note_in
from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Skip,
    Source,
    attempt,
    home,
    imported,
    rest,
)
from memkernel.formats.sources import is_plain
from memkernel.model.paths import page_path
from memkernel.model.scopes import GLOBAL
from memkernel.text.markdown import without_code

NAME = "instructions"

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_DEEPEST_IMPORT = 5
_IMPORT = re.compile(r"(?<!\S)@([^\s@\0]{1,500}\.md)\b")


def _holds_instructions(path: Path) -> bool:
    in_rules = any(folder.match(".claude/rules") for folder in path.parents)
    return path.name in _NAMES or (in_rules and path.suffix.lower() == ".md")


def _global_folders() -> list[Path]:
    return [claude_home().resolve(), home("CODEX_HOME", "~/.codex").resolve()]


def _top(path: Path) -> Path:
    """The folder of the project, or of the user's own settings, that the file belongs to."""
    for folder in path.parents:
        if folder in _global_folders():
            # The settings folder also holds plugins, whose instructions are their own.
            is_own = path.parent == folder or path.is_relative_to(folder / "rules")
            return folder if is_own else path.parent
        if (folder / ".git").exists():
            return folder
    return next((f.parent for f in path.parents if f.name == ".claude"), path.parent)


def read(file: Source, reading: Reading) -> Iterator[Item]:
    return _Pages(file, reading).read(file, 0)


class _Pages:
    def __init__(self, first: Source, reading: Reading) -> None:
        self._top = _top(first.path)
        top = first.at(self._top).location
        self._scope = GLOBAL if top in _global_folders() else reading.project_of(str(top))
        self._followed = {first.path}
        self._imports = first.path.name != "AGENTS.md"

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._top)).as_posix()

    def _path(self, path: Path) -> str:
        return page_path(f"instructions/{self._name(path)}")

    def read(self, file: Source, depth: int) -> Iterator[Item]:
        note = note_in(file)
        if not note.body.strip():
            yield Skip("no text")
            return
        named = _IMPORT.findall(without_code(note.body)) if self._imports else []
        # realpath follows links, so that where a path leads is what is checked.
        targets = [Path(os.path.realpath(file.path.parent / n)) for n in named if n[0] != "~"]
        yield imported(
            NAME,
            f"{self._scope}/{self._top.name if self._scope == GLOBAL else ''}",
            self._name(file.path),
            type="page",
            text=note.body,
            title=self._name(file.path),
            key=self._path(file.path),
            kind="topic",
            at=file.modified,
            scope=self._scope,
            file=file.path,
            line=1,
            details=rest({"links": [[self._path(target), "imports"] for target in targets]}),
            extra=note.fields,
        )
        inside = [target for target in targets if target.is_relative_to(file.root)]
        yield from [Skip("@import from outside the path given")] * (len(named) - len(inside))
        for target in inside:
            # The walk comes to instruction files by itself.
            if target not in self._followed and not _holds_instructions(target):
                self._followed.add(target)
                if depth < _DEEPEST_IMPORT and is_plain(target):
                    yield from attempt(partial(self.read, file.at(target), depth + 1), target, None)
                else:
                    yield Skip("@import that is missing or too deep")


def _places(project: Path) -> list[Path]:
    claude, codex = _global_folders()
    own = [project / name for name in (*_NAMES, ".claude/CLAUDE.md", ".claude/rules")]
    return [claude / "CLAUDE.md", claude / "rules", codex / "AGENTS.md", *own]


READER = Reader(
    name=NAME,
    suffixes=(".md",),
    recognises=lambda file: _holds_instructions(file.path),
    read=read,
    places=_places,
)
