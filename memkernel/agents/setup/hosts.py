"""Each host's configuration files, and what memkernel puts in them."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memkernel.agents.hooks import DEADLINE_SECONDS, EVENTS
from memkernel.agents.settings import Settings
from memkernel.agents.setup.parts import HooksPart, JsonPart, Part, TomlPart
from memkernel.formats.claude_code import claude_home
from memkernel.formats.reading import home
from memkernel.model import disk

# Without -P, a project's own modules could stand in for ours.
_PROGRAM = [sys.executable, "-P", "-m", "memkernel"]
_PROXIES = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
# Codex passes on only the variables that it is told to.
_VARIABLES = (
    *("CODEX_HOME", "MEMKERNEL_EMBEDDER_KEY", "MEMKERNEL_ZONE", "PYTHONPATH"),
    # A forget looks in these for copies, and for open tabs.
    *("IPYTHONDIR", "JUPYTER_DATA_DIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    # Whether and how the model is fetched, or an endpoint reached.
    *("HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
    # What a team's URL may leave out.
    *("PGDATABASE", "PGHOST", "PGPASSFILE", "PGPASSWORD", "PGPORT", "PGSERVICE", "PGSERVICEFILE"),
    *("PGSSLCERT", "PGSSLKEY", "PGSSLMODE", "PGSSLROOTCERT", "PGUSER"),
)


@dataclass(frozen=True)
class Wanted:
    """The commands that a host is to run."""

    host: str
    settings: Settings
    capture: bool

    def server(self, *more: str) -> list[str]:
        return [*_PROGRAM, "mcp", "--agent", self.host, *self.settings.arguments(), *more]

    def following(self) -> list[str]:
        return self.server(*["--capture", self.host] * self.capture)


def _claude_code(wanted: Wanted) -> list[Part]:
    program, *arguments = wanted.server()
    hook = {
        "type": "command",
        "command": shlex.join([*_PROGRAM, "hook", wanted.host, *wanted.settings.arguments()]),
        "timeout": DEADLINE_SECONDS + 4,
    }
    groups = {
        name: ({"matcher": event.matcher} if event.matcher else {}) | {"hooks": [hook]}
        for name, event in EVENTS.items()
        if event.answer or wanted.capture
    }
    servers = home("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
    entry = {"type": "stdio", "command": program, "args": arguments}
    return [
        JsonPart(servers, entry, [("mcpServers",)]),
        HooksPart(claude_home() / "settings.json", groups),
    ]


def _codex(wanted: Wanted) -> list[Part]:
    program, *arguments = wanted.following()
    entry = {"command": program, "args": arguments, "env_vars": list(_VARIABLES)}
    return [TomlPart(home("CODEX_HOME", "~/.codex") / "config.toml", entry)]


def _opencode(wanted: Wanted) -> list[Part]:
    folder = home("XDG_CONFIG_HOME", "~/.config") / "opencode"
    folder = Path(os.environ.get("OPENCODE_CONFIG_DIR") or folder).expanduser()
    files = [
        path for name in ("opencode.jsonc", "opencode.json") if disk.is_file(path := folder / name)
    ]
    entry = {"type": "local", "command": wanted.following()}
    # Version 2 has the servers one level further down.
    parts = [
        JsonPart(path, entry, [("mcp", "servers"), ("mcp",)])
        for path in files or [folder / "opencode.json"]
    ]
    # It reads both files, and the second may have been made after setup.
    return [next((part for part in parts if part.commands(part.read())), parts[0])]


def _cursor(wanted: Wanted) -> list[Part]:
    # Cursor starts the servers of its global file outside the project.
    program, *arguments = wanted.server("--folder", "${workspaceFolder}")
    entry = {"type": "stdio", "command": program, "args": arguments}
    return [JsonPart(Path("~/.cursor/mcp.json").expanduser(), entry, [("mcpServers",)])]


class Host(NamedTuple):
    title: str
    program: str
    parts: Callable[[Wanted], list[Part]]

    @property
    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None


HOSTS = {
    "claude-code": Host("Claude Code", "claude", _claude_code),
    "codex": Host("Codex", "codex", _codex),
    "opencode": Host("OpenCode", "opencode", _opencode),
    "cursor": Host("Cursor", "cursor", _cursor),
}
