"""Notebooks that are open in JupyterLab, whose tabs would save back what left their files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.curation.notebooks import folders
from memkernel.curation.notebooks.cells import Sought
from memkernel.curation.notebooks.documents import (
    NOT_CONTENT,
    Match,
    found_in,
    output_text,
    rewritten,
)
from memkernel.curation.notebooks.folders import Notebook
from memkernel.curation.notebooks.windows import Unanswered, Window, windows
from memkernel.memory.redaction import strings_in

_ANSWER_SECONDS = 3
_WORK_SECONDS = 15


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


def search(tabs: Tabs, sought: Sought, searched: Mapping[Path, Notebook]) -> Iterator[Notebook]:
    """What the tabs hold, else what their files do. Only the latter has a digest.

    Files in `searched` are not read again.
    """
    for path, tab in {tab.path: tab for tab in reversed(tabs.open)}.items():
        held = []
        with suppress(Unanswered):
            held = tab.read().matches(sought) if tab.unsaved else []
        saved = None if held else searched.get(path) or folders.search(path, sought)
        yield saved or Notebook(path, "", held)


def texts(tab: Tab) -> list[str]:
    """All that a tab holds, for a search of another's making."""
    content = tab.read()
    if content.text is not None:
        return [content.text]
    cells = content.document["cells"]
    shown = (text for cell in cells for own in cell.get("outputs", ()) for text in output_text(own))
    states = content.document.get("models", {}).values()
    held = [
        value for state in states for name, value in state.items() if not NOT_CONTENT.match(name)
    ]
    return [*(cell["source"] for cell in cells), *shown, *strings_in(held)]


def paths_of(tabs: Tabs, planned: Sequence[Notebook]) -> list[Path]:
    """Files that change with every save, so that the preview's positions in them cannot be used."""
    paths = [*(tab.path for tab in tabs.open), *(own.path for own in planned if not own.digest)]
    return list(dict.fromkeys(own for path in paths for own in (path, folders.checkpoint(path))))


def _edits(before: dict[str, Any], after: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each value that differs: its cell, its field or its place among outputs, and both forms."""
    for name in ("metadata", "models"):
        if before.get(name) != after.get(name):
            yield {"field": name, "before": before[name], "after": after[name]}
    for old, new in zip(before["cells"], after["cells"], strict=True):
        for name in ("source", "metadata", "attachments"):
            if old.get(name) != new.get(name):
                yield {"cell": old["id"], "field": name, "before": old[name], "after": new[name]}
        outputs = zip(old.get("outputs", ()), new.get("outputs", ()), strict=True)
        for n, (was, now) in enumerate(outputs):
            if was != now:
                yield {"cell": old["id"], "field": n, "before": was, "after": now}
