"""What is known of one file. It holds names and places: no string, comment or docstring."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

PYTHON, JAVASCRIPT, TYPESCRIPT, TSX = "python", "javascript", "typescript", "tsx"
NOTEBOOK = ".ipynb"
LANGUAGES = {
    **dict.fromkeys((".py", ".pyi"), PYTHON),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
}
SUFFIXES = (*LANGUAGES, NOTEBOOK)
FILE_KINDS = ("file", "notebook")
KINDS = (*FILE_KINDS, "class", "function", "method", "type", "variable")
SOURCE_BYTES = 2**20
NOTEBOOK_BYTES = 64 * 2**20
# The name of a JavaScript module's default export.
DEFAULT = "default"
SYNTAX_ERRORS = "has syntax errors"

_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+")


class Definition(NamedTuple):
    # With what encloses it, as in Loader.read.
    name: str
    kind: str
    line: int
    # In a notebook, the cell that the line is counted in.
    cell: int | None = None


class Import(NamedTuple):
    # As Python writes it, or a JavaScript specifier after `js:`.
    module: str
    # What is taken from the module: a name, * for all, or nothing for the module itself.
    name: str
    # The name that it has here.
    alias: str


class Use(NamedTuple):
    # The definition that it is in, or nothing at the top of a file.
    owner: str
    # "calls" or "extends".
    type: str
    # Where the name is from: a module, HERE or ANY_OBJECT.
    module: str
    name: str


HERE, ANY_OBJECT, SCRIPT = "", "?", "js:"


@dataclass
class Facts:
    definitions: list[Definition] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    # Why they are missing, or may be incomplete.
    problem: str = ""


def size_limit(path: str) -> int:
    return NOTEBOOK_BYTES if path.endswith(NOTEBOOK) else SOURCE_BYTES


def last_name(name: str) -> str:
    return name.rpartition(".")[2]


def words_of(name: str) -> str:
    """parseHTTPReply and parse_http_reply have the same words."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name))).lower()
