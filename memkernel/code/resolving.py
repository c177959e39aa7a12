"""The edges between symbols. They are worked out when asked for, so none is ever out of date."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memkernel.code.facts import ANY_OBJECT, DEFAULT, HERE, SCRIPT, last_name
from memkernel.code.modules import Modules
from memkernel.code.results import Update
from memkernel.store.code_index import CodeIndex, Row, Symbol

# A call of one of these on an unknown object is most likely not of the project's own method.
_OF_LIBRARIES = (
    "apply bind call catch close concat delete every execute fill filter flush forEach group has "
    "includes load log map match push read reduce run search send set shift slice some start "
    "submit test then toString trim wait write"
)
_COMMON_METHODS = frozenset(_OF_LIBRARIES.split()).union(*map(dir, (dict, list, set, str, Path)))


class Edge(NamedTuple):
    source: Symbol
    # defines, imports, calls or extends.
    type: str
    target: Symbol


class Codebase:
    """An index that is open and up to date."""

    def __init__(self, root: Path, index: CodeIndex, update: Update) -> None:
        self.root, self.index, self.update = root, index, update
        self.files = index.files()
        self.modules = Modules(self.files)
        self.symbols = cache(lambda path: {own.name: own for own in index.symbols_in(path)})
        self.called = cache(index.symbols_called)
        self._held = cache(self._by_holder)
        self._imports = cache(index.imports)
        self._imported = cache(lambda path: set(self._files_imported(self._imports(path))))

    def file(self, path: str) -> Symbol:
        return Symbol(path, "", "notebook" if path.endswith(".ipynb") else "file")

    def by_id(self, id_: str) -> Symbol | None:
        path, _, name = id_.partition("::")
        return self.symbols(path).get(name) if path in self.files else None

    def holder(self, symbol: Symbol) -> Symbol:
        """The class, function or file that a definition is in."""
        return self.symbols(symbol.path).get(symbol.name.rpartition(".")[0], self.file(symbol.path))

    def find(self, path: str, name: str) -> Symbol | None:
        """What a name means in a file, which may import or inherit it."""
        return self._find(path, HERE, name, set())

    def _by_holder(self, path: str) -> dict[str, list[Symbol]]:
        held = defaultdict(list)
        for symbol in (own for own in self.symbols(path).values() if own.name):
            held[self.holder(symbol).name].append(symbol)
        return held

    def imports_from(self, path: str) -> list[str]:
        return sorted(self._imported(path) - {path})

    def edges_from(self, symbol: Symbol) -> list[Edge]:
        edges = []
        for path, _, type_, module, name in self.index.uses_by(symbol.path, symbol.name):
            if (target := self._target(path, module, name)) and target != symbol:
                edges.append(Edge(symbol, type_, target))
        if not symbol.name:
            edges += (Edge(symbol, "imports", self.file(p)) for p in self.imports_from(symbol.path))
        edges += (Edge(symbol, "defines", own) for own in self._held(symbol.path)[symbol.name])
        return list(dict.fromkeys(edges))

    def edges_to(self, symbol: Symbol) -> list[Edge]:
        if not symbol.name:
            path = PurePosixPath(symbol.path)
            stem = path.name.partition(".")[0]
            stem = path.parent.name if stem in ("__init__", "index") else stem
            rows = self.index.imports_like(stem)
            sources = {row[0] for row in rows if symbol.path in self._files_imported([row])}
            return [Edge(self.file(p), "imports", symbol) for p in sorted(sources - {symbol.path})]
        last = last_name(symbol.name)
        edges = [Edge(self.holder(symbol), "defines", symbol)]
        for spelling in sorted({last, *(row[3] for row in self.index.imports_of(last))}):
            for path, owner, type_, module, name in self.index.uses_of(spelling):
                source = self._target(path, module, name) == symbol and self.symbols(path).get(
                    owner
                )
                if source and source != symbol:
                    edges.append(Edge(source, type_, symbol))
        return list(dict.fromkeys(edges))

    def _files_imported(self, rows: list[Row]) -> Iterator[str]:
        for path, module, name, _ in rows:
            if module and (
                file := self._submodule(path, module, name) or self.modules.file_of(path, module)
            ):
                yield file

    def _submodule(self, path: str, module: str, name: str) -> str | None:
        if module.startswith(SCRIPT) or not name.isidentifier():
            return None
        return self.modules.file_of(path, module + "." * (not module.endswith(".")) + name)

    def _target(self, path: str, module: str, name: str) -> Symbol | None:
        if module == ANY_OBJECT:
            return self._only_method(path, name)
        return self._find(path, module, name, set())

    def _only_method(self, path: str, name: str) -> Symbol | None:
        """The method of that name, if the project has just one and this file can know its class."""
        found = [] if name in _COMMON_METHODS else self.called(name)
        if len(found) != 1 or found[0].kind != "method":
            return None
        return found[0] if found[0].path == path or found[0].path in self._imported(path) else None

    def _find(self, path: str, module: str, name: str, seen: set[object]) -> Symbol | None:
        """Follows submodules, re-exports and base classes."""
        if (key := (path, module, name)) in seen or len(seen) > 100:
            return None
        seen.add(key)
        head, dot, rest = name.partition(".")
        if module != HERE:
            if rest and (inner := self._submodule(path, module, head)):
                return self._find(inner, HERE, rest, seen)
            file = self.modules.file_of(path, module)
            return self._find(file, HERE, name, seen) if file else None
        if found := self.symbols(path).get(name):
            return found
        onward = []
        for _, source, taken, alias in self._imports(path):
            if alias == head:
                onward.append((source, taken + dot + rest if taken else rest or DEFAULT))
            elif taken == "*":
                onward.append((source, name))
        owner, _, last = name.rpartition(".")
        for _, _, type_, source, base in self.index.uses_by(path, owner) if owner else ():
            if type_ == "extends" and source != ANY_OBJECT:
                onward.append((source, f"{base}.{last}"))
        return next(filter(None, (self._find(path, *step, seen) for step in onward)), None)
