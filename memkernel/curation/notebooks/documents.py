"""The matches in one notebook file, and the file without those that were ticked."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from memkernel.curation.escapes import shows
from memkernel.curation.notebooks.cells import (
    FORGOTTEN,
    Edit,
    Sought,
    code_edits,
    edited,
    uses_memkernel,
)
from memkernel.memory.redaction import strings_in
from memkernel.text.phrases import Matcher

PARTS = ("source", "output", "widget state", "metadata")
_SOURCE, _OUTPUT, _WIDGET_STATE, _METADATA = range(len(PARTS))

# The position of each member on the way to a value. Names could hold the text, and these cannot.
Pointer = list[int]

# A widget's code and class names, which are the same in every notebook, and pictures.
NOT_CONTENT = re.compile(r"_esm|_css|_?model_|_view_|image/")
_PICTURE = re.compile(r"image/(?!svg)|application/pdf")
_SPACE = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass
class Match:
    """Forgotten text in one part of a notebook. With no `spans`, the value is replaced whole."""

    # An index of PARTS.
    part: int
    cell: int | None
    pointer: Pointer
    spans: list[tuple[int, int, str]]
    ticked: bool
    # Tells it from the notebook's other matches, also once cells have been added or moved.
    mark: int = 0
    text: str = field(default="", compare=False)

    def saved(self) -> list[Any]:
        return [self.part, self.cell, self.pointer, self.spans, self.ticked, self.mark]


def _joined(value: Any) -> str:
    """Notebooks store a text as a list of its lines."""
    lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return "".join(value) if lines else "\n".join(strings_in(value))


def output_text(output: dict[str, Any]) -> list[str]:
    data = output.get("data")
    shown = [v for kind, v in data.items() if not _PICTURE.match(kind)] if data else []
    rest = (v for name, v in output.items() if name in ("text", "evalue", "traceback", "metadata"))
    return [_joined(value) for value in (*shown, *rest)]


def _members(value: Any) -> Iterator[tuple[int, Any, Any]]:
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return ((position, name, item) for position, (name, item) in enumerate(items))


def found_in(notebook: dict[str, Any], sought: Sought) -> list[Match]:
    """The matches, each with its text and its mark."""
    matches, earlier = list(_matches_in(notebook, sought)), Counter[str]()
    for match in matches:
        cell = None if match.cell is None else notebook["cells"][match.cell].get("id", match.cell)
        earlier[place := ascii((cell, match.part))] += 1
        match.mark = crc32(f"{place} {earlier[place]}".encode())
        match.text = text_of(match, notebook)
    return matches


def _matches_in(notebook: dict[str, Any], sought: Sought) -> Iterator[Match]:
    for place, name, value in _members(notebook):
        if name == "cells":
            for number, cell in enumerate(value):
                yield from _in_cell(cell, number, [place, number], sought)
        elif name == "models":  # An open tab's live widgets.
            yield from _in_values(value, _WIDGET_STATE, None, [place], sought.anywhere)
        elif name == "metadata":
            for position, field_, item in _members(value):
                if field_ == "widgets":
                    yield from _in_values(
                        item, _WIDGET_STATE, None, [place, position], sought.anywhere
                    )
                elif field_ not in ("kernelspec", "language_info"):
                    yield from _in_values(item, _METADATA, None, [place, position], sought.anywhere)


def _in_cell(
    cell: dict[str, Any], number: int, pointer: Pointer, sought: Sought
) -> Iterator[Match]:
    source = _joined(cell.get("source", ""))
    for position, name, value in _members(cell):
        here = [*pointer, position]
        if name == "source":
            is_code = cell.get("cell_type") == "code"
            edits = code_edits(source, sought) if is_code else _text_edits(source, sought.anywhere)
            for edit in edits:
                yield Match(_SOURCE, number, here, [edit[:3]], edit.place == "ours")
        elif name == "outputs":
            for index, output in enumerate(value):
                yield from _in_output(output, source, number, [*here, index], sought)
        elif name in ("metadata", "attachments"):
            yield from _in_values(value, _METADATA, number, here, sought.anywhere)


def _text_edits(text: str, matcher: Matcher) -> list[Edit]:
    """The least that will do: sentences, else the lines in which escapes hide it, else all."""
    rows = (line.span() for line in re.finditer(r".+", text))
    for spans in (matcher.spans(text), (row for row in rows if shows(text[slice(*row)], matcher))):
        edits = [Edit(*span, FORGOTTEN, "text") for span in spans]
        if not shows(edited(text, edits), matcher):
            return edits
    return [Edit(0, len(text), FORGOTTEN, "text")]


def _in_output(
    output: dict[str, Any], source: str, number: int, pointer: Pointer, sought: Sought
) -> Iterator[Match]:
    texts = output_text(output)
    if not any(shows(text, sought.ours) for text in texts):
        return
    ours = any('<div class="mk ' in text for text in texts) or uses_memkernel(source)
    matcher = sought.ours if ours else sought.anywhere
    if (said := next((text for text in texts if shows(text, matcher)), None)) is None:
        return
    if output.get("output_type") == "stream" and "text" in output:
        spans = [edit[:3] for edit in _text_edits(said, matcher)]
        yield Match(_OUTPUT, number, [*pointer, list(output).index("text")], spans, ours)
    else:
        yield Match(_OUTPUT, number, pointer, [], ours)


def _in_values(
    value: Any, part: int, cell: int | None, pointer: Pointer, matcher: Matcher
) -> Iterator[Match]:
    if isinstance(value, str) and shows(value, matcher):
        yield Match(part, cell, pointer, [(0, len(value), FORGOTTEN)], part == _WIDGET_STATE)
    elif isinstance(value, dict | list):
        for position, name, item in _members(value):
            if not (isinstance(name, str) and NOT_CONTENT.match(name)):
                yield from _in_values(item, part, cell, [*pointer, position], matcher)


def text_of(match: Match, notebook: Any) -> str:
    """What a match that was saved without its text stands on."""
    for position in match.pointer:
        notebook = list(notebook.values() if isinstance(notebook, dict) else notebook)[position]
    if not match.spans:
        return _joined(notebook.get("data", {}).get("text/plain", notebook.get("evalue", "")))
    return " … ".join(_joined(notebook)[start:end] for start, end, _ in match.spans)


def _span(text: str, start: int, position: int) -> int:
    """Where a member of the object or array at `start` has its value."""
    steps = 2 * position + 1 if text[start] == "{" else position
    at = _past_space(text, start + 1)
    for _ in range(steps):
        at = _past_space(text, _DECODER.raw_decode(text, at)[1])
    return at


def _past_space(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def _emptied(output: dict[str, Any]) -> dict[str, Any]:
    if output.get("output_type") == "error":
        return output | {"evalue": FORGOTTEN, "traceback": [FORGOTTEN]}
    return output | {"data": {"text/plain": [FORGOTTEN]}, "metadata": {}}


def rewritten(text: str, matches: Sequence[Match]) -> str:
    """Only the values that change are written anew, so every other byte stays as it was."""
    spans: dict[tuple[int, ...], list[tuple[int, int, str]]] = {}
    for match in matches:
        spans.setdefault(tuple(match.pointer), []).extend(match.spans)
    starts: dict[tuple[int, ...], int] = {(): text.index("{")}
    edits = []
    for pointer, own in spans.items():
        for depth in range(1, len(pointer) + 1):
            if pointer[:depth] not in starts:
                starts[pointer[:depth]] = _span(
                    text, starts[pointer[: depth - 1]], pointer[depth - 1]
                )
        start = starts[pointer]
        old, end = _DECODER.raw_decode(text, start)
        new: Any = edited(_joined(old), own) if own else _emptied(old)
        new = new.splitlines(keepends=True) if isinstance(old, list) else new
        edits.append((start, end, _laid_out(new, text, start, end)))
    return edited(text, edits)


def _laid_out(value: Any, text: str, start: int, end: int) -> str:
    """The value as JSON, indented as the one that it replaces."""
    inner = re.match(r".(\r?\n)([ \t]*)", text[start:end])
    outer = re.search(r"\n([ \t]*).$", text[start:end])
    if not (inner and outer):
        return json.dumps(value, ensure_ascii=False)
    laid = json.dumps(value, ensure_ascii=False, indent=inner[2][len(outer[1]) :])
    return laid.replace("\n", inner[1] + outer[1])
