"""Where each record goes in a Markdown folder, as omni-memory lays one out, and the manifest."""

import re
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path, PurePosixPath
from typing import Any

from memkernel.model.paths import page_path, segments
from memkernel.model.records import Record
from memkernel.model.scopes import GLOBAL
from memkernel.store import tombstones
from memkernel.store.store import Transaction

MANIFEST = "memkernel-manifest.txt"
FORMAT = "memkernel-markdown"
VERSION = 1

DECISIONS, COMMITMENTS = "DECISIONS.md", "COMMITMENTS.md"
_STATE_PAGES = {
    f"project/{name}": f"{name.upper()}.md"
    for name in ("charter", "spec", "roadmap", "progress", "findings", "decisions", "handoff")
}
_JOURNALS, _SESSIONS, _WIKI = "project/journal/", "sessions/", "wiki/"
_HOSTS = "global/hosts"
# What is in the folder of a scope. The hash tells it from a folder of the user's own.
IN_SCOPE = re.compile(rf"(?:{GLOBAL}|(?:projects|scopes)/[^/]+-[0-9a-f]{{8}})(?:/|$)")
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,62}[a-z0-9]")
# File systems allow 255 bytes, and an id and an ending may follow.
_NAME_BYTES = 200


def store_mark(tx: Transaction) -> str:
    """Tells a store, and its copies, from every other."""
    return tombstones.key_ring(tx)[0].digest("store", "").hex()[:16]


def _fitted(name: str) -> str:
    return name.encode()[:_NAME_BYTES].decode(errors="ignore")


def folder_of(scope: str) -> str:
    """A scope's folder. Its name depends on no other scope, so it is the same in every export."""
    prefix, _, name = scope.partition(":")
    if scope == GLOBAL:
        return GLOBAL
    if prefix == "host" and _PLAIN_NAME.fullmatch(name):
        return f"{_HOSTS}/{name}"
    readable = (segments(name if prefix in ("host", "project") else scope) or ["scope"])[-1][:40]
    unique = f"{readable}-{blake2b(scope.encode(), digest_size=4).hexdigest()}"
    if prefix == "project":
        return f"projects/{unique}/.opencode/project"
    return f"{_HOSTS if prefix == 'host' else 'scopes'}/{unique}"


def scope_folders(root: Path) -> list[str]:
    patterns = (f"{_HOSTS}/*/", "scopes/*/", "projects/*/.opencode/project/")
    return [found.relative_to(root).as_posix() for p in patterns for found in root.glob(p)]


def atoms_file(folder: str) -> str:
    if folder.startswith(f"{_HOSTS}/"):
        return f"{folder}.md"
    return f"{folder}/{'GLOBAL' if folder == GLOBAL else 'MEMORY'}.md"


def page_file(folder: str, page: Record) -> str:
    path = "/".join(map(_fitted, (page_path(page.key or "") or page.id).split("/")))
    if path in _STATE_PAGES:
        return f"{folder}/{_STATE_PAGES[path]}"
    if path.startswith(_JOURNALS):
        return f"{folder}/{_SESSIONS}{path.removeprefix(_JOURNALS)}.md"
    return f"{folder}/{_WIKI}{path}.md"


@dataclass
class Manifest:
    """What was written, so that a person's edits can be told from the store's."""

    store: str = ""
    # Each folder's scope.
    scopes: dict[str, str] = field(default_factory=dict)
    # By id: its file, the digest of what was shown, its identity, and what Markdown cannot show.
    records: dict[str, dict[str, Any]] = field(default_factory=dict)

    def role(self, file: str) -> tuple[str, str, str | None] | None:
        """A file's scope, the type that it holds, and a page's path. None if it is not ours."""
        path = PurePosixPath(file)
        if path.suffix.lower() != ".md":
            return None
        if str(path.parent) == _HOSTS:
            return self.scopes.get(file[:-3], f"host:{path.stem}"), "atom", None
        known = (str(p) for p in path.parents if str(p) in self.scopes or str(p) == GLOBAL)
        if (folder := next(known, None)) is None:
            return None
        scope, inner = self.scopes.get(folder, GLOBAL), str(path.relative_to(folder))
        if file == atoms_file(folder) or inner in (DECISIONS, COMMITMENTS):
            return scope, "commitment" if inner == COMMITMENTS else "atom", None
        if inner.startswith((_SESSIONS, _WIKI)):
            named = _JOURNALS + inner[len(_SESSIONS) :] if inner.startswith(_SESSIONS) else None
            return scope, "page", page_path(named or inner[len(_WIKI) :]) or "untitled"
        state = next((key for key, name in _STATE_PAGES.items() if name == inner), None)
        return (scope, "page", state) if state else None
