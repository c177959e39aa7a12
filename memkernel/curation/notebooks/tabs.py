"""Notebooks that are open in JupyterLab, whose tabs would save back what left their files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.curation.notebooks import folders
from memkernel.curation.notebooks.cells import Sought
from memkernel.curation.notebooks.documents import Match, found_in, output_text, rewritten
from memkernel.curation.notebooks.folders import Notebook
from memkernel.curation.notebooks.windows import Unanswered, Window, windows

_ANSWER_SECONDS = 3
_WORK_SECONDS = 15
# A cell that changes between being read and being edited is read again.
_ROUNDS = 3

Ticks = dict[int, bool]
# Cleaning shifts the marks, so the matches that stay are then known by cell, part and text.
Spared = set[tuple[int | None, int, str]]


class Tab(NamedTuple):
    window: Window
    id: str
    # Its path as JupyterLab has it.
    name: str
    kernel: str | None
    unsaved: bool

    @property
    def path(self) -> Path:
        return (self.window.root / self.name).resolve()

    def ask(self, method: str, **arguments: Any) -> Any:
        return self.window.ask(method, _WORK_SECONDS, tab=self.id, **arguments)

    def read(self) -> "Content":
        held = self.ask("read")
        if not isinstance(held, str):
            return Content(held, None)
        try:
            return Content(json.loads(held), held)
        except ValueError:
            # In an editor, half-typed. As one cell it can be searched, though not cleaned.
            return Content({"cells": [{"cell_type": "raw", "source": held}]}, held)


class Content(NamedTuple):
    document: dict[str, Any]
    # Its JSON, if the notebook is open in the text editor.
    text: str | None

    def matches(self, sought: Sought) -> list[Match]:
        try:
            return found_in(self.document, sought)
        except (TypeError, LookupError, AttributeError):
            raise Unanswered from None

    def edits(self, matches: list[Match]) -> list[dict[str, Any]]:
        if self.text is None:
            after = json.loads(rewritten(json.dumps(self.document), matches))
            return list(_edits(self.document, after))
        try:
            json.loads(self.text)
        except ValueError:
            raise Unanswered from None
        return [{"field": "text", "before": self.text, "after": rewritten(self.text, matches)}]


@dataclass
class Tabs:
    open: list[Tab] = field(default_factory=list)
    # Windows and servers that did not say what they have open.
    silent: int = 0


def find(store: str, places: Sequence[Path]) -> Tabs:
    """The tabs of notebooks under these paths, and all those of a window that shows this store."""
    found, silent = windows(_ANSWER_SECONDS)
    tabs = Tabs([], silent)
    for window in found:
        root, ours = window.root, window.store == store
        if ours or any(root.is_relative_to(p) or p.is_relative_to(root) for p in places):
            try:
                listed = [Tab(window, *tab) for tab in window.ask("list", _ANSWER_SECONDS)]
            except Unanswered:
                tabs.silent += 1
                continue
            tabs.open += (t for t in listed if ours or any(map(t.path.is_relative_to, places)))
    # Of two tabs on one file, the first is the one that is saved.
    tabs.open.sort(key=lambda tab: not tab.unsaved)
    return tabs


def search(tabs: Tabs, sought: Sought) -> Iterator[Notebook]:
    """What the tabs hold, else what their files do. Only the latter has a digest."""
    for path, tab in {tab.path: tab for tab in reversed(tabs.open)}.items():
        held = []
        with suppress(Unanswered):
            held = tab.read().matches(sought) if tab.unsaved else []
        saved = None if held else folders.search(path, sought)
        yield saved or Notebook(path, "", held)


def texts(tab: Tab) -> list[str]:
    """All that a tab holds, for a search of another's making."""
    content = tab.read()
    if content.text is not None:
        return [content.text]
    cells = content.document["cells"]
    shown = (text for cell in cells for own in cell.get("outputs", ()) for text in output_text(own))
    return [*(cell["source"] for cell in cells), *shown]


def paths_of(tabs: Tabs, planned: Sequence[Notebook]) -> list[Path]:
    """Files that change with every save, so that the preview's positions in them cannot be used."""
    paths = [*(tab.path for tab in tabs.open), *(own.path for own in planned if not own.digest)]
    return list(dict.fromkeys(own for path in paths for own in (path, folders.checkpoint(path))))


def clean(tabs: Tabs, planned: Sequence[Notebook], sought: Sought) -> tuple[int, dict[Path, str]]:
    """Returns how many notebooks were cleaned, and those that hold a copy with the reason's key."""
    ticks = {own.path: {m.mark: m.ticked for m in own.matches} for own in planned}
    for path in list(ticks):
        checkpoint = folders.checkpoint(path)
        ticks[checkpoint] = ticks[path] | ticks.get(checkpoint, {})
    edited, saved, left = set[Tab](), set[Tab](), dict[Path, str]()
    spared: dict[Tab, Spared] = {}
    for tab in tabs.open:
        own = ticks.get(tab.path, {})
        with suppress(Unanswered):
            if _clean_tab(tab, own, spared.setdefault(tab, set()), sought):
                edited.add(tab)
            # Rewriting the file behind a tab would give its next save a conflict.
            if (tab in edited or _ticked(_saved(tab.path, own, sought).matches)) and tab.ask(
                "save"
            ):
                saved.add(tab)
    cleaned = {tab.path for tab in edited | saved}
    for path in paths_of(tabs, planned):
        file = _saved(path, ticks.get(path, {}), sought)
        # What is left in a tab that was just saved is unticked, and its marks have shifted.
        ticked = [] if path in {tab.path for tab in saved} else _ticked(file.matches)
        if len(ticked) < len(file.matches):
            left[path] = "unticked"
        if ticked and (problem := folders.clean(file, "")):
            left[path] = problem
        elif ticked:
            cleaned.add(path)
    for tab in tabs.open:
        try:
            if tab.path in cleaned and tab not in saved and not tab.unsaved:
                tab.ask("reload")
            tab.ask("dropUndo")
            if matches := tab.read().matches(sought):
                left[tab.path] = "open" if _unspared(matches, spared[tab]) else "unticked"
        except Unanswered:
            left[tab.path] = "open"
    return len(cleaned), left


def _as_decided(matches: list[Match], ticks: Ticks) -> list[Match]:
    for match in matches:
        match.ticked = ticks.get(match.mark, match.ticked)
    return matches


def _ticked(matches: list[Match]) -> list[Match]:
    return [match for match in matches if match.ticked]


def _saved(path: Path, ticks: Ticks, sought: Sought) -> Notebook:
    notebook = folders.search(path, sought) or Notebook(path, "", [])
    _as_decided(notebook.matches, ticks)
    return notebook


def _unspared(matches: list[Match], spared: Spared) -> list[Match]:
    return [m for m in _ticked(matches) if (m.cell, m.part, m.text) not in spared]


def _clean_tab(tab: Tab, ticks: Ticks, spared: Spared, sought: Sought) -> bool:
    """Whether it had anything to clean. Matches that are to stay are added to `spared`."""
    content = tab.read()
    matches = _as_decided(content.matches(sought), ticks)
    spared.update((m.cell, m.part, m.text) for m in matches if not m.ticked)
    going = first = _ticked(matches)
    for _ in range(_ROUNDS):
        if going:
            tab.ask("edit", edits=content.edits(going))
            content = tab.read()
            going = _unspared(content.matches(sought), spared)
    return bool(first)


def _edits(before: dict[str, Any], after: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each value that differs: its cell, its field or its place among outputs, and both forms."""
    if before["metadata"] != after["metadata"]:
        yield {"field": "metadata", "before": before["metadata"], "after": after["metadata"]}
    for old, new in zip(before["cells"], after["cells"], strict=True):
        for name in ("source", "metadata", "attachments"):
            if old.get(name) != new.get(name):
                yield {"cell": old["id"], "field": name, "before": old[name], "after": new[name]}
        outputs = zip(old.get("outputs", ()), new.get("outputs", ()), strict=True)
        for n, (was, now) in enumerate(outputs):
            if was != now:
                yield {"cell": old["id"], "field": n, "before": was, "after": now}
