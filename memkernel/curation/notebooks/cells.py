"""Where a cell's source holds forgotten text, and what can stand there and keep it valid."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from memkernel.model.magics import MAGICS
from memkernel.text.markdown import lines
from memkernel.text.phrases import Matcher

FORGOTTEN = "[forgotten]"

_NAMES = "|".join(MAGICS)
_MAGIC_LINE = re.compile(r"([ \t]*)((?:[\w.,()\[\] \t]+=[ \t]*)?)((?:%%?[^\W\d]|!(?!=)).*)")
_OUR_MAGIC = re.compile(rf"(?:%time(?:it)?\s[^%]*)?(%(?:{_NAMES}))(?=\s|$)|(!memkernel)\b")
_OUR_CELL = re.compile(rf"\s*(%%(?:{_NAMES}))(?=\s|$).*\n?")
_OUR_METHODS = re.compile(r"remember|recall|forget|capture|why_not|unblock|verify|plan_correct")
# Other libraries have these names too, so the receiver must be called as ours usually is.
_OUR_RECEIVERS = re.compile(r"mem|memory|memkernel|agent|wiki|commitments")
_OUR_RESULTS = re.compile(r"plan|hits|audit|check|report|runs")
_CODED_LETTER = re.compile(r"\\[xuUN0-7abfv]")
_COMMENT = re.compile(r"#[^\r\n]*")


class Sought(NamedTuple):
    """What counts as a copy in memkernel's own lines and outputs, and what does anywhere."""

    ours: Matcher
    anywhere: Matcher


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    # "ours": a magic or an argument of memkernel. "text": a string, comment or prose. Else "code".
    place: str


def edited(text: str, edits: Iterable[tuple[int, int, str] | Edit]) -> str:
    pieces, done = [], 0
    for start, end, replacement, *_ in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


def prose_edits(text: str, matcher: Matcher, place: str = "text", offset: int = 0) -> list[Edit]:
    return [Edit(a + offset, b + offset, FORGOTTEN, place) for a, b in matcher.spans(text)]


def uses_memkernel(source: str) -> bool:
    magic = (_MAGIC_LINE.match(line) for line in lines(source))
    if _OUR_CELL.match(source) or any(m and _OUR_MAGIC.match(m[3]) for m in magic):
        return True
    nodes = ast.walk(_parsed(source) or ast.Module([], []))
    return any(_is_our_call(node) or _is_our_table(node) for node in nodes)


def _is_our_table(node: ast.AST) -> bool:
    """Such as `plan.files.df`."""
    is_table = isinstance(node, ast.Attribute) and node.attr == "df"
    names = (own.id for own in ast.walk(node) if isinstance(own, ast.Name))
    return is_table and any(map(_OUR_RESULTS.fullmatch, names))


def may_hold(source: str, sought: Sought) -> bool:
    """A quick test of any amount of code. Only parsing can undo these escapes of a string."""
    return bool(_CODED_LETTER.search(source)) or sought.ours.may_be_in(source)


def code_edits(source: str, sought: Sought) -> list[Edit]:
    if not may_hold(source, sought):
        return []
    if header := _OUR_CELL.match(source):
        body = prose_edits(source[header.end() :], sought.ours, "ours", header.end())
        left = edited(source, body)[header.end() :].replace(FORGOTTEN, "")
        if sought.ours.found_in(header[0]) or (body and not left.strip()):
            return [Edit(0, len(source), f"# {header[1]} {FORGOTTEN}", "ours")]
        return body
    if (tree := _parsed(source)) is None:
        edits, rest = list(_magic_edits(source, sought)), "text"
    else:
        edits, rest = (
            _apart([*_literal_edits(source, tree, sought), *_magic_edits(source, sought)]),
            "code",
        )
    for comment in _COMMENT.finditer(_blanked(source, edits)):
        ours = _OUR_MAGIC.match(comment[0].lstrip("# "))
        if (sought.ours if ours else sought.anywhere).found_in(comment[0]):
            edits.append(Edit(*comment.span(), f"# {FORGOTTEN}", "ours" if ours else "text"))
    others = sought.anywhere.spans(_blanked(source, edits))
    return _apart(edits + [_whole_lines(source, *span, rest) for span in others])


def _blanked(source: str, edits: list[Edit]) -> str:
    return edited(source, [(edit.start, edit.end, ";" * (edit.end - edit.start)) for edit in edits])


def _apart(edits: list[Edit]) -> list[Edit]:
    """Without those that begin inside another."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept


def _whole_lines(source: str, start: int, end: int, place: str) -> Edit:
    first = source.rfind("\n", 0, start) + 1
    indent = len(source[first:start]) - len(source[first:start].lstrip())
    last = len(source) if (at := source.find("\n", end)) < 0 else at
    return Edit(first + indent, last, f"{'pass  ' * (indent > 0)}# {FORGOTTEN}", place)


def _magic_edits(source: str, sought: Sought) -> Iterator[Edit]:
    start = 0
    for line in lines(source):
        if match := _MAGIC_LINE.match(line.rstrip("\r\n")):
            ours = _OUR_MAGIC.match(match[3])
            typed = match[3][ours.end() :] if ours else match[3]
            if (sought.ours if ours else sought.anywhere).found_in(typed):
                stand_in = "None  " if match[2] else "pass  " if match[1] else ""
                name = f"{ours[1] or ours[2]} " if ours else ""
                replacement = f"{stand_in}# {name}{FORGOTTEN}"
                span = start + match.start(3), start + match.end(3)
                yield Edit(*span, replacement, "ours" if ours else "text")
        start += len(line)


def _parsed(source: str) -> ast.AST | None:
    """The cell's syntax, with its magics set aside if that is what it takes."""

    def as_python(line: str) -> str:
        match = _MAGIC_LINE.match(line.rstrip("\r\n"))
        return f"{match[1]}pass\n" if match else line

    for attempt in (source, "".join(map(as_python, lines(source)))):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(attempt)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _is_our_call(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    if node.func.attr in ("run_line_magic", "run_cell_magic"):
        first = node.args[0] if node.args else None
        return isinstance(first, ast.Constant) and first.value in MAGICS
    receiver = node.func.value
    name = getattr(receiver, "attr", None) or getattr(receiver, "id", "")
    return bool(_OUR_METHODS.fullmatch(node.func.attr) or _OUR_RECEIVERS.fullmatch(name))


def _literal_edits(source: str, tree: ast.AST, sought: Sought) -> Iterator[Edit]:
    rows = lines(source)
    starts = [0, *accumulate(map(len, rows))]

    def position(line: int | None, column: int | None) -> int:
        assert line and column is not None
        return starts[line - 1] + len(rows[line - 1].encode()[:column].decode())

    waiting = [(tree, False)]
    while waiting:
        node, ours = waiting.pop()
        literal = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
        if not (isinstance(node, ast.expr) and (literal or isinstance(node, ast.JoinedStr))):
            ours = ours or _is_our_call(node)
            waiting += ((child, ours) for child in ast.iter_child_nodes(node))
            continue
        parts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
        said = "".join(
            p.decode(errors="replace") if isinstance(p, bytes) else str(p) for p in parts
        )
        if (sought.ours if ours else sought.anywhere).found_in(said):
            span = (
                position(node.lineno, node.col_offset),
                position(node.end_lineno, node.end_col_offset),
            )
            yield Edit(*span, f'"{FORGOTTEN}"', "ours" if ours else "text")
