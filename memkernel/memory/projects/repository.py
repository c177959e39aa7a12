"""Where a git working tree stands, so that a handoff can tell when it has moved on."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from memkernel.model.scopes import git, git_root

_CHANGES_LISTED = 40
_SHORT_COMMIT = 10
# Before the path, each kind of line in `git status --porcelain=v2` has this many fields.
_FIELDS = {"1": 8, "u": 10, "?": 1}
_STATUS = ("status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=all")


@dataclass(frozen=True)
class Repository:
    branch: str
    commit: str
    changes: tuple[str, ...]
    # A hash of the changed files' names, sizes and times.
    tree: str

    def details(self) -> dict[str, Any]:
        return {"branch": self.branch, "commit": self.commit, "tree": self.tree}

    def markdown(self) -> str:
        listed = [f"  - {_code(change)}" for change in self.changes[:_CHANGES_LISTED]]
        if (more := len(self.changes) - _CHANGES_LISTED) > 0:
            listed.append(f"  - and {more:,} more")
        facts = [
            f"- Branch: {_code(self.branch)}",
            f"- Commit: {_code(self.commit[:_SHORT_COMMIT])}",
        ]
        return "\n".join([*facts, f"- Working tree:{'' if listed else ' clean'}", *listed])

    def moves_since(self, recorded: Mapping[str, Any]) -> list[str]:
        """How it differs from the state that a page recorded."""
        moves = []
        if recorded.get("branch", self.branch) != self.branch:
            moves.append("another branch is checked out")
        if not self.commit.startswith(recorded.get("commit", "")):
            old, new = (commit[:_SHORT_COMMIT] for commit in (recorded["commit"], self.commit))
            moves.append(f"the commit was {old} and is now {new}")
        elif recorded.get("tree", self.tree) != self.tree:
            moves.append("the working tree has changed")
        return moves


def stated_in(text: str) -> dict[str, str]:
    """The branch and commit that lines such as "- Branch: main" give."""
    shapes = {"branch": r"([\w./-]+)`?[ \r]*$", "commit": r"([0-9a-f]{7,64})\b"}
    found = {n: re.search(rf"(?mi)^- {n}: *`?{shape}", text) for n, shape in shapes.items()}
    return {name: match[1] for name, match in found.items() if match}


def _code(text: str) -> str:
    return "`{}`".format(" ".join(text.replace("`", "'").split()))


def repository(folder: Path, store: str) -> Repository | None:
    """None outside a repository, or if git cannot say."""
    root = git_root(folder)
    if root is None or not (status := git(root, *_STATUS)):
        return None
    heads, changes, digest = {}, [], blake2b(digest_size=12)
    for entry in filter(None, status.split("\0")):
        if entry[0] == "#":
            _, name, value = entry.split(" ", 2)
            heads[name] = value
        elif entry[0] in _FIELDS:
            *fields, path = entry.split(" ", _FIELDS[entry[0]])
            if ".ipynb_checkpoints" in path or str(root / path).startswith(store):
                continue
            changes.append(f"{fields[1].replace('.', '') if fields[1:] else 'new'} {path}")
            # Running the cell that writes a handoff changes its notebook.
            if not path.endswith(".ipynb"):
                digest.update(repr((path, _stamp(root / path))).encode())
    return Repository(heads["branch.head"], heads["branch.oid"], tuple(changes), digest.hexdigest())


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        if not path.is_dir():
            stat = os.lstat(path)
            return stat.st_size, stat.st_mtime_ns
    return None
