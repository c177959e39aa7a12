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


def project_scope(folder: Path) -> str | None:
    """The scope of the git repository that holds the folder, if one does."""
    with suppress(OSError, ValueError):
        folder = folder.resolve(strict=True)
        for root in (folder, *folder.parents):
            if (root / ".git").exists():
                return f"project:{normalised_origin(_origin(root)) or root}"
    return None


def _origin(root: Path) -> str:
    command = ["git", "-C", str(root), "config", "--get", "remote.origin.url"]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=10)
        return done.stdout.decode(errors="replace")
    return ""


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
            return project_scope(self.folder) or f"project:{self.folder}"
        if typed.lower() == "host":
            return self.host_scope
        if typed.startswith("project:") and (origin := normalised_origin(typed[len("project:") :])):
            return f"project:{origin}"
        return GLOBAL if typed.lower() == GLOBAL else mask_secrets(typed)


def short_scope(scope: str) -> str:
    """A scope as a narrow column shows it."""
    prefix, _, name = scope.partition(":")
    parts = name.split("/")
    return f"project:…/{'/'.join(parts[-2:])}" if prefix == "project" and len(parts) > 3 else scope
