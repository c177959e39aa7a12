"""The code in a notebook's cells, without IPython's own syntax."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memkernel.code.facts import JAVASCRIPT, PYTHON, TYPESCRIPT

_CELL_MAGICS = {
    **dict.fromkeys(("time", "timeit", "capture", "prun", "debug", "python", "python3"), PYTHON),
    **dict.fromkeys(("javascript", "js"), JAVASCRIPT),
}
_CELL_MAGIC = re.compile(r"\s*%%(\w*).*")
_TIMED = re.compile(r"(?m)^([ \t]*)%(?:time|timeit|prun)(?: +-[nr] ?\d+| +-\w)* +")
_RUN = re.compile(r"(?m)^([ \t]*)%run(?: +-\w)* +(?:\./)?(\w+(?:/\w+)*)\.(?:py|ipynb)\b.*")
_ESCAPED = re.compile(
    r"(?m)^([ \t]*)(?:([\w.]+(?:, ?[\w.]+)*) ?= ?)?(?:%[A-Za-z]|!(?!=)|\?)((?:.*\\\n)*).*"
)
_HELP = re.compile(r"(?m)^([ \t]*)[\w.*]+\?\??[ \t]*$")


class Piece(NamedTuple):
    language: str
    source: str
    cell: int | None = None


class Unreadable(Exception):
    """Its message says why, and quotes nothing."""


def pieces(data: bytes) -> list[Piece]:
    try:
        return list(_pieces(json.loads(data)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("is not a notebook of format 4") from None


def _pieces(notebook: dict[str, Any]) -> Iterator[Piece]:
    about = notebook.get("metadata", {})
    named = about.get("kernelspec", {}).get("language") or about.get("language_info", {}).get(
        "name"
    )
    language = (named or PYTHON).lower().rstrip("23")
    if language not in (PYTHON, JAVASCRIPT, TYPESCRIPT):
        raise Unreadable("is in another language")
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] != "code":
            continue
        own, source = language, "".join(cell["source"]).replace("\r\n", "\n")
        start = 0
        while own and (magic := _CELL_MAGIC.match(source, start)):
            own, start = _CELL_MAGICS.get(magic[1], ""), magic.end()
        if own:
            source = "\n" * source.count("\n", 0, start) + source[start:]
            yield Piece(own, _as_python(source) if own == PYTHON else source, number)


def _as_python(source: str) -> str:
    """Every line stays where it was. A magic's words may be prose, so none is left."""

    def blank(line: re.Match[str]) -> str:
        return line[1] + (f"{line[2]} = 0" if line[2] else "pass") + "\n" * line[3].count("\n")

    source = _RUN.sub(lambda run: f"{run[1]}from {run[2].replace('/', '.')} import *", source)
    return _HELP.sub(r"\1pass", _ESCAPED.sub(blank, _TIMED.sub(r"\1", source)))
