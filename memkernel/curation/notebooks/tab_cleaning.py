"""Cleaning open tabs together with their files, so that neither brings the text back."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memkernel.curation.notebooks import folders
from memkernel.curation.notebooks.cells import Sought
from memkernel.curation.notebooks.documents import Match
from memkernel.curation.notebooks.folders import Notebook
from memkernel.curation.notebooks.tabs import Tab, Tabs, paths_of
from memkernel.curation.notebooks.windows import Unanswered

# A cell that changes between being read and being edited is read again.
_ROUNDS = 3

Ticks = dict[int, bool]
# Cleaning shifts the marks, so the matches that stay are then known by cell, part and text.
Spared = set[tuple[int | None, int, str]]


def clean(tabs: Tabs, planned: Sequence[Notebook], sought: Sought) -> tuple[int, dict[Path, str]]:
    """Returns how many notebooks were cleaned, and those that hold a copy with the reason's key."""
    work = _Cleaning(planned, sought)
    for tab in tabs.open:
        with suppress(Unanswered):
            work.edit_and_save(tab)
    for path in paths_of(tabs, planned):
        work.clean_file(path)
    for tab in tabs.open:
        try:
            work.look_again(tab)
        except Unanswered:
            work.left[tab.path] = "open"
    return len(work.cleaned), work.left


class _Cleaning:
    def __init__(self, planned: Sequence[Notebook], sought: Sought) -> None:
        self._sought = sought
        self._ticks = defaultdict[Path, Ticks](dict)
        self._ticks |= {own.path: {m.mark: m.ticked for m in own.matches} for own in planned}
        for path in list(self._ticks):
            checkpoint = folders.checkpoint(path)
            self._ticks[checkpoint] = self._ticks[path] | self._ticks[checkpoint]
        self._spared = defaultdict[Tab, Spared](set)
        self._saved = set[Tab]()
        self.cleaned = set[Path]()
        self.left = dict[Path, str]()

    def edit_and_save(self, tab: Tab) -> None:
        if edited := self._edit(tab):
            self.cleaned.add(tab.path)
        # Rewriting the file behind a tab would give its next save a conflict.
        if (edited or _ticked(self._file(tab.path).matches)) and tab.ask("save"):
            self._saved.add(tab)
            self.cleaned.add(tab.path)

    def clean_file(self, path: Path) -> None:
        file = self._file(path)
        # What is left in a tab that was just saved is unticked, and its marks have shifted.
        ticked = [] if path in {tab.path for tab in self._saved} else _ticked(file.matches)
        if len(ticked) < len(file.matches):
            self.left[path] = "unticked"
        if ticked and (problem := folders.clean(file, "")):
            self.left[path] = problem
        elif ticked:
            self.cleaned.add(path)

    def look_again(self, tab: Tab) -> None:
        if tab.path in self.cleaned and tab not in self._saved and not tab.unsaved:
            tab.ask("reload")
        tab.ask("dropUndo")
        if matches := tab.read().matches(self._sought):
            self.left[tab.path] = "open" if _unspared(matches, self._spared[tab]) else "unticked"

    def _edit(self, tab: Tab) -> bool:
        """Whether it had anything to clean."""
        content, spared = tab.read(), self._spared[tab]
        matches = _as_decided(content.matches(self._sought), self._ticks[tab.path])
        spared.update((m.cell, m.part, m.text) for m in matches if not m.ticked)
        going = first = _ticked(matches)
        for _ in range(_ROUNDS):
            if going:
                tab.ask("edit", edits=content.edits(going))
                content = tab.read()
                going = _unspared(content.matches(self._sought), spared)
        return bool(first)

    def _file(self, path: Path) -> Notebook:
        notebook = folders.search(path, self._sought) or Notebook(path, "", [])
        _as_decided(notebook.matches, self._ticks[path])
        return notebook


def _as_decided(matches: list[Match], ticks: Ticks) -> list[Match]:
    for match in matches:
        match.ticked = ticks.get(match.mark, match.ticked)
    return matches


def _ticked(matches: list[Match]) -> list[Match]:
    return [match for match in matches if match.ticked]


def _unspared(matches: list[Match], spared: Spared) -> list[Match]:
    return [m for m in _ticked(matches) if (m.cell, m.part, m.text) not in spared]
