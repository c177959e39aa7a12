"""Where a memory applies: everywhere, on one host, in one project, or under a free label."""

import re
import socket
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.text.secrets import mask_secrets

GLOBAL = "global"
BOUND_PREFIXES = ("host:", "project:")

_REMOTE = re.compile(
    r"[a-z+]+://(?:.*@)?(?P<host>[^/:@]+)(?::\d+)?/(?P<path>[^?#]+)"
    r"|(?:[^/]*@)?(?P<ssh_host>[^/:@]{2,}):(?!//)(?P<ssh_path>.+)",
    re.IGNORECASE,
)


def normalised_origin(url: str) -> str | None:
    """One name for a remote however it was cloned, without credentials. None for a local path."""
    match = _REMOTE.match(url.strip())
    if not match:
        return None
    path = (match["path"] or match["ssh_path"]).strip("/").removesuffix(".git")
    return f"{match['host'] or match['ssh_host']}/{path}".lower()


def git_root(folder: Path) -> Path | None:
    with suppress(OSError, ValueError):
        folder = folder.resolve(strict=True)
        return next((root for root in (folder, *folder.parents) if (root / ".git").exists()), None)
    return None


def git(root: Path, *arguments: str) -> str:
    """What git prints, or nothing if it fails. It takes no lock, and starts no file monitor."""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-C", str(root), *arguments]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=10)
        return done.stdout.decode(errors="replace")
    return ""


def project_scope(folder: Path) -> str | None:
    """The scope of the git repository that holds the folder, if one does."""
    if (root := git_root(folder)) is None:
        return None
    return _project(normalised_origin(git(root, "config", "--get", "remote.origin.url")) or root)


def _project(name: str | Path) -> str:
    # A folder's name may hold bytes that are not text.
    return limits.checked_text(f"project:{name}", "The project")


@dataclass
class Place:
    """The folder in which a store was opened. Changing folder later does not change scope."""

    folder: Path

    @cached_property
    def default_scope(self) -> str:
        return project_scope(self.folder) or GLOBAL

    @property
    def host_scope(self) -> str:
        return f"host:{socket.gethostname()}"

    def scope(self, name: object) -> str:
        """The full name of a scope. `project` and `host` stand for the current ones."""
        if name is None:
            return self.default_scope
        typed = limits.checked_text(name, "scope", limits.LABEL_CHARACTERS).strip()
        if typed in BOUND_PREFIXES:
            raise BadInput(f"The scope {typed!r} has no name. Add one, or drop the colon.")
        if typed.lower() == "project":
            return _project(self.folder) if self.default_scope == GLOBAL else self.default_scope
        if typed.lower() == "host":
            return self.host_scope
        if typed.startswith("project:") and (origin := normalised_origin(typed[len("project:") :])):
            return f"project:{origin}"
        return GLOBAL if typed.lower() == GLOBAL else mask_secrets(typed)


def breadth(scope: str) -> int:
    """Global is wider than a host, and a host than any other scope."""
    return 2 if scope == GLOBAL else int(scope.startswith("host:"))


def short_scope(scope: str) -> str:
    """A scope as a narrow column shows it."""
    prefix, _, name = scope.partition(":")
    parts = name.split("/")
    return f"project:…/{'/'.join(parts[-2:])}" if prefix == "project" and len(parts) > 3 else scope
