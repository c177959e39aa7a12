"""Notebooks that are open in JupyterLab, whose tabs would save back what left their files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.curation.notebooks import folders
from memkernel.curation.notebooks.cells import Sought
from memkernel.curation.notebooks.documents import Match, found_in, rewritten
from memkernel.curation.notebooks.folders import Notebook
from memkernel.curation.notebooks.windows import Unanswered, Window, windows

_ANSWER_SECONDS = 3
_WORK_SECONDS = 15
# A cell that changes between being read and being edited is read again.
_ROUNDS = 3

Ticks = dict[int, bool]


class Tab(NamedTuple):
    window: Window
    # Its path as JupyterLab has it.
    name: str
    kernel: str | None
    unsaved: bool

    @property
    def path(self) -> Path:
        return (self.window.root / self.name).resolve()

    def read(self) -> dict[str, Any]:
        document: dict[str, Any] = self.window.ask("read", _WORK_SECONDS, path=self.name)
        return document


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
    """What the tabs hold. Where that is not what the file holds, it has no digest."""
    for path, tab in {tab.path: tab for tab in reversed(tabs.open)}.items():
        if not tab.unsaved and (saved := folders.search(path, sought)):
            yield saved
            continue
        with suppress(Unanswered):
            yield Notebook(path, "", found_in(tab.read(), sought))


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
    cleaned, left, seen = set(), {}, set()
    for tab in tabs.open:
        own = ticks.get(tab.path, {})
        try:
            edited, remaining = _clean_tab(tab, own, sought)
            if edited or _ticked(_saved(tab.path, own, sought).matches):
                how = "save" if tab.path not in seen else "keep" if tab.unsaved else "reload"
                tab.window.ask("settle", _WORK_SECONDS, path=tab.name, how=how)
                cleaned.add(tab.path)
            if remaining:
                left[tab.path] = "open" if _ticked(remaining) else "unticked"
        except Unanswered:
            left[tab.path] = "open"
        seen.add(tab.path)
    for path in paths_of(tabs, planned):
        saved = _saved(path, ticks.get(path, {}), sought)
        if len(_ticked(saved.matches)) < len(saved.matches):
            left.setdefault(path, "unticked")
        if _ticked(saved.matches):
            if problem := folders.clean(saved, ""):
                left.setdefault(path, problem)
            else:
                cleaned.add(path)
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


def _clean_tab(tab: Tab, ticks: Ticks, sought: Sought) -> tuple[bool, list[Match]]:
    """Whether it was edited, and the matches that it still has."""
    document = tab.read()
    matches, rounds = _as_decided(found_in(document, sought), ticks), 0
    while _ticked(matches) and rounds < _ROUNDS:
        after = json.loads(rewritten(json.dumps(document), _ticked(matches)))
        tab.window.ask("edit", _WORK_SECONDS, path=tab.name, edits=list(_edits(document, after)))
        # Marks count the matches of a cell, so those that stay are known by what they are.
        spared = {(m.cell, m.part, m.text) for m in matches if not m.ticked}
        document = tab.read()
        matches, rounds = found_in(document, sought), rounds + 1
        for match in matches:
            match.ticked &= (match.cell, match.part, match.text) not in spared
    return rounds > 0, matches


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
