"""Which of a project's files an import leads to."""

import posixpath
from collections.abc import Collection, Iterator

from memkernel.code.facts import LANGUAGES, NOTEBOOK, PYTHON, SCRIPT

_PYTHON_ENDINGS = ("/__init__.py", ".py", ".pyi", "/__init__.pyi", NOTEBOOK)
_SCRIPT_SUFFIXES = [*(suffix for suffix, own in LANGUAGES.items() if own != PYTHON), ".d.ts"]
_SCRIPT_ENDINGS = ("", *_SCRIPT_SUFFIXES, *(f"/index{suffix}" for suffix in _SCRIPT_SUFFIXES))
_ROOT_ALIASES = ("@/", "~/")


class Modules:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._packages = {posixpath.dirname(p) for p in paths if p.endswith("/__init__.py")}
        # The folders that hold top-level packages, such as src.
        self._roots = sorted({"", "src", *map(self._above_packages, self._packages)}, key=len)
        self._found: dict[tuple[str, str], str | None] = {}

    def file_of(self, importer: str, module: str) -> str | None:
        key = posixpath.dirname(importer), module
        if key not in self._found:
            tried = self._of_script(*key) if module.startswith(SCRIPT) else self._of_python(*key)
            paths = map(posixpath.normpath, tried)
            self._found[key] = next((path for path in paths if path in self._paths), None)
        return self._found[key]

    def _above_packages(self, folder: str) -> str:
        while folder in self._packages:
            folder = posixpath.dirname(folder)
        return folder

    def _of_python(self, folder: str, module: str) -> Iterator[str]:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            starts = [posixpath.join(folder, *[".."] * (dots - 1))]
        else:
            starts = [self._above_packages(folder), *self._roots]
        for start in starts:
            stem = posixpath.join(start or ".", *name.split("."))
            yield from (stem + ending for ending in _PYTHON_ENDINGS)

    def _of_script(self, folder: str, module: str) -> Iterator[str]:
        name = module.removeprefix(SCRIPT)
        if name.startswith("."):
            stems = [posixpath.join(folder, name)]
        elif name.startswith(_ROOT_ALIASES):
            parts = folder.split("/")
            above = ("/".join(parts[:n]) for n in range(len(parts), -1, -1))
            stems = [*(posixpath.join(own, "src", name[2:]) for own in above), name[2:]]
        else:
            return
        for stem in stems:
            yield from (stem + ending for ending in _SCRIPT_ENDINGS)
            # TypeScript imports x.ts by the name that it will have, x.js.
            if (split := posixpath.splitext(stem))[1] in LANGUAGES:
                yield from (split[0] + suffix for suffix in _SCRIPT_SUFFIXES)
