"""Changing one value of a JSON text, with comments or without, and leaving the rest as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]

_GAP = re.compile(r"(?:[ \t\r\n]++|//[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\w.+-]++')
_INDENT = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
_CLOSERS = {"{": "}", "[": "]"}
_DEEPEST = 100


@dataclass
class _Node:
    value: Any
    start: int
    end: int
    # Of a member: where its name starts, and where the comma after it stands.
    lead: int = 0
    comma: int | None = None
    members: dict[str | int, "_Node"] = field(default_factory=dict)


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _scalar(text: str, at: int) -> _Node:
    match = _SCALAR.match(text, at)
    try:
        return _Node(json.loads(match[0] if match else ""), at, match.end() if match else at)
    except ValueError:
        raise json.JSONDecodeError("a value is missing or misspelt", text, at) from None


def _parse(text: str, at: int, depth: int = 0) -> _Node:
    if (closer := _CLOSERS.get(text[at : at + 1])) is None:
        return _scalar(text, at)
    if depth > _DEEPEST:
        raise json.JSONDecodeError("it is nested too deeply", text, at)
    start, at, members = at, _skip(text, at + 1), dict[str | int, _Node]()
    while not text.startswith(closer, at):
        lead, name = at, len(members)
        if closer == "}":
            key = _scalar(text, at)
            name, at = key.value, _skip(text, key.end)
            if not (isinstance(name, str) and text.startswith(":", at)):
                raise json.JSONDecodeError("a quoted name and a colon are missing", text, lead)
            if name in members:
                raise json.JSONDecodeError("a name stands twice", text, lead)
            at = _skip(text, at + 1)
        member = members[name] = _parse(text, at, depth + 1)
        member.lead, at = lead, _skip(text, member.end)
        if text.startswith(",", at):
            member.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise json.JSONDecodeError(f"a comma or {closer} is missing", text, at)
    values = {name: member.value for name, member in members.items()}
    return _Node(values if closer == "}" else list(values.values()), start, at + 1, members=members)


def _root(text: str) -> _Node:
    root = _parse(text, _skip(text, 0))
    if (end := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("there is more after the end", text, end)
    return root


def loads(text: str) -> Any:
    return _root(text).value


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def _along(text: str, path: Path) -> Iterator[_Node]:
    """The root, then the node at each step of the path, as far as it exists."""
    yield (node := _root(text))
    for step in path:
        if step not in node.members:
            return
        yield (node := node.members[step])


def has(text: str, path: Path) -> bool:
    return len(list(_along(text, path))) > len(path)


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def put(text: str, path: Path, value: Any) -> str:
    """Set a value, making the objects that lead to it. In an array, a new index appends."""
    *_, node = nodes = list(_along(text, path))
    missing = path[len(nodes) - 1 :]
    newline = "\r\n" if "\r\n" in text else "\n"
    step = match[0] if (match := _INDENT.search(text)) else "  "
    margin = _margin(text, node.start)

    def written(own: Any, indent: str) -> str:
        return json.dumps(own, indent=step, ensure_ascii=False).replace("\n", newline + indent)

    if not missing:
        return text[: node.start] + written(value, margin) + text[node.end :]
    for name in reversed(missing[1:]):
        value = [value] if isinstance(name, int) else {name: value}
    label = "" if isinstance(missing[0], int) else f"{json.dumps(missing[0], ensure_ascii=False)}: "
    last = next(reversed(node.members.values()), None)
    # After any comment that follows the last member, and before the space around the closer.
    at = len(text[: node.end - 1].rstrip(" \t\r\n"))
    member = f"{newline}{margin}{step}{label}{written(value, margin + step)}"
    member += "," if last and last.comma else ""
    member += "" if last or "\n" in text[at : node.end] else newline + margin
    text = text[:at] + member + text[at:]
    return f"{text[: last.end]},{text[last.end :]}" if last and not last.comma else text


def delete(text: str, path: Path) -> str:
    """Take out a value that exists. Comments around it stay."""
    *_, parent, node = _along(text, path)
    before = [member for member in parent.members.values() if member.start < node.start]
    start = len(text[: node.lead].rstrip(" \t\r\n"))
    comma = node.comma
    after = text[node.end :] if comma is None else text[node.end : comma] + text[comma + 1 :]
    gap = text[before[-1].end if before else parent.start : start]
    if "//" in gap and not after.startswith(("\r", "\n")):
        # The line break may end a comment, which would swallow what follows.
        start = node.lead
    head = text[:start]
    if before and node.comma is None and (comma := before[-1].comma):
        head = head[:comma] + head[comma + 1 :]
    if start == parent.start + 1 and len(parent.members) == 1:
        after = closed if (closed := after.lstrip(" \t\r\n"))[0] in "}]" else after
    return head + after


def is_bare(text: str, path: Path) -> bool:
    """Whether the object or array there has no member and no comment."""
    *_, node = _along(text, path)
    return not text[node.start + 1 : node.end - 1].strip()
