"""From a file's bytes to its facts."""

import re
import sys
import time
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node, Parser, QueryCursor

from memkernel.code import facts, imports, notebooks
from memkernel.code.facts import ANY_OBJECT, HERE, PYTHON, Definition, Facts, Import, Use
from memkernel.code.grammars import grammar
from memkernel.code.imports import text_of
from memkernel.code.notebooks import Piece, Unreadable

_MINIFIED_LINE = 500
_LONGEST_NAME = 200
# Deeper than anybody writes. A query's time grows with the square of the depth.
_DEEPEST = 200
# Recovering from errors takes quadratic time, so a file of noise could take hours.
_CPU_SECONDS = 5.0
_BYTES_AT_ONCE = 1_024
_MOST_STARS = 20
_DOTTED = re.compile(r"[\w$#]+(?:\.[\w$#]+)*")
_SELF = ("self", "cls", "this")
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_EXPORTS = re.compile(r"(?:module\.)?exports\.[\w$]+|([\w$]+)\.prototype\.[\w$]+")


def parse(path: str, data: bytes) -> Facts:
    reader = _Reader()
    try:
        for piece in _pieces(path, data):
            reader.read(piece)
    except Unreadable as error:
        return Facts(problem=str(error))
    return reader.result()


def _pieces(path: str, data: bytes) -> list[Piece]:
    if path.endswith(facts.NOTEBOOK):
        found = notebooks.pieces(data)
        if sum(len(piece.source) for piece in found) > facts.SOURCE_BYTES:
            raise Unreadable("is too large")
        return found
    if b"\0" in data:
        raise Unreadable("is binary, or not UTF-8")
    source = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "replace"))
    if len(source) > _MINIFIED_LINE * (source.count("\n") + 4):
        raise Unreadable("is minified")
    return [Piece(facts.LANGUAGES[PurePosixPath(path).suffix], source)]


class _Scope(NamedTuple):
    name: str
    kind: str
    end: int
    # Its parameters and variables, which hide what has their names outside it.
    locals: set[str]


class _Reader:
    """A notebook's cells share their names, and are parsed apart so that an error stays in one."""

    def __init__(self) -> None:
        self._definitions: dict[str, Definition] = {}
        self._imports: dict[Import, None] = {}
        self._uses: list[tuple[str, str, tuple[_Scope, ...]]] = []
        self._problem = ""
        self._deadline = time.thread_time() + _CPU_SECONDS

    def _is_late(self, *_: object) -> bool:
        return time.thread_time() > self._deadline

    def _give_up_if_late(self) -> None:
        if self._is_late():
            raise Unreadable("takes too long to parse")

    def _matches(self, piece: Piece) -> list[dict[str, list[Node]]]:
        language, query = grammar(piece.language)
        source = piece.source.encode(errors="replace")

        def more(start: int, _: object) -> bytes:
            return b"" if self._is_late() else source[start : start + _BYTES_AT_ONCE]

        root = Parser(language).parse(more).root_node
        cursor = QueryCursor(query)
        cursor.set_max_start_depth(_DEEPEST)
        matches = cursor.matches(root, progress_callback=self._is_late)
        self._give_up_if_late()
        if root.has_error:
            self._problem = facts.SYNTAX_ERRORS
        return [captured for _, captured in matches]

    def read(self, piece: Piece) -> None:
        found = []
        for captured in self._matches(piece):
            name = captured.pop("name", [None])[0]
            ((role, (node, *_)),) = captured.items()
            found.append((node.start_byte, -node.end_byte, role, node, name))
        scopes: tuple[_Scope, ...] = (_Scope("", "file", sys.maxsize, set()),)
        for start, _, role, node, name in sorted(found, key=lambda own: own[:2]):
            while start >= scopes[-1].end:
                scopes = scopes[:-1]
            if name:
                scopes += self._define(role, node, name, scopes[-1], piece)
            elif role == "closure":
                scopes += (_Scope(scopes[-1].name, role, node.end_byte, set()),)
            elif role == "local":
                scopes[-1].locals.add(text_of(node))
            elif role == "import":
                read = imports.of_python if piece.language == PYTHON else imports.of_script
                self._imports |= dict.fromkeys(read(node))
            elif (callee := _callee(node)) in ("require", "import") and piece.language != PYTHON:
                self._imports |= dict.fromkeys(imports.of_call(node))
            elif callee:
                self._uses.append((role, callee, scopes))
        # A node's text is read through `more` too.
        self._give_up_if_late()

    def _define(
        self, kind: str, node: Node, named: Node, within: _Scope, piece: Piece
    ) -> tuple[_Scope, ...]:
        """Note a definition, and return the scope that it opens, if any."""
        own, outer = text_of(named), within.name
        if kind == "exported":
            if not (export := _EXPORTS.fullmatch(_callee(named.parent or named))):
                return ()
            kind, outer = ("method", export[1]) if export[1] else ("function", "")
        elif kind == "variable" and (value := node.child_by_field_name("value")):
            if _is_import(value):
                return ()
            kind = "function" if value.type in _FUNCTIONS else kind
            kind = "class" if value.type == "class" else kind
        if kind == "variable" and within.kind not in ("file", "class", "type"):
            within.locals.add(own)
            return ()
        name = f"{outer}.{own}" if outer else own
        if len(name) > _LONGEST_NAME or not _DOTTED.fullmatch(own):
            return ()
        kind = "method" if kind == "function" and within.kind == "class" else kind
        known = self._definitions.get(name)
        if known is None or (known.kind == "variable" and kind != "variable"):
            self._definitions[name] = Definition(name, kind, named.start_point.row + 1, piece.cell)
        return () if kind == "variable" else (_Scope(name, kind, node.end_byte, set()),)

    def result(self) -> Facts:
        aliases = {own.alias: own for own in self._imports if own.alias and own.module}
        stars = [own.module for own in self._imports if own.name == "*"][-_MOST_STARS:]
        uses = (
            Use(scopes[-1].name, role, module, name)
            for role, callee, scopes in self._uses
            for module, name in self._origins(callee, scopes, aliases, stars)
        )
        definitions = list(self._definitions.values())
        return Facts(definitions, list(self._imports), list(dict.fromkeys(uses)), self._problem)

    def _origins(
        self, callee: str, scopes: tuple[_Scope, ...], aliases: dict[str, Import], stars: list[str]
    ) -> Iterator[tuple[str, str]]:
        """Where a name that is called comes from, as far as this file alone tells."""
        head, _, rest = callee.partition(".")
        classes = [scope.name for scope in scopes if scope.kind == "class"]
        if head in _SELF and classes and rest and "." not in rest:
            yield HERE, f"{classes[-1]}.{rest}"
            return
        for scope in reversed(scopes):
            if head in scope.locals:
                break
            prefix = f"{scope.name}." if scope.name else ""
            # A method does not see the names of its class.
            hidden = scope.kind == "class" or (not prefix and head in aliases)
            if not hidden and (known := self._definitions.get(prefix + head)):
                if rest and known.kind == "variable":
                    break
                yield HERE, prefix + callee
                return
        else:
            parts = callee.split(".")
            for count in range(len(parts), 0, -1):
                if taken := aliases.get(".".join(parts[:count])):
                    name = ".".join(filter(None, (taken.name, *parts[count:])))
                    yield taken.module, name or facts.DEFAULT
                    return
            yield from ((module, callee) for module in stars if not rest)
        if rest:
            yield ANY_OBJECT, facts.last_name(rest)


def _is_import(value: Node) -> bool:
    call = value.named_children[-1] if value.type == "await_expression" else value
    called = call.child_by_field_name("function")
    return bool(called and _callee(called) in ("require", "import"))


def _callee(node: Node) -> str:
    """A dotted name, or only the last part of anything else, so that no argument is kept."""
    if node.end_byte - node.start_byte <= _LONGEST_NAME and _DOTTED.fullmatch(own := text_of(node)):
        return own
    last = text_of(node.child_by_field_name("attribute") or node.child_by_field_name("property"))
    return f"{ANY_OBJECT}.{last}" if len(last) <= _LONGEST_NAME and _DOTTED.fullmatch(last) else ""
