"""Which store an agent works on, and how it is bound. The person who set it up chose these."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import memkernel
from memkernel.model import limits
from memkernel.model.errors import NotFound

if TYPE_CHECKING:
    from memkernel.front import Agent, Memory


@dataclass(frozen=True)
class Settings:
    store: str | None = None
    create: bool = False
    embedder: str | None = None
    scope: tuple[str, ...] = ()
    folder: str | None = None
    log_days: int = limits.RECALL_LOG_DAYS
    read_only: bool = False
    subagents: bool = False

    def open(self, **options: Any) -> Memory:
        folder = Path(self.folder or ".").expanduser()
        if not folder.is_dir():
            raise NotFound(f"There is no folder {folder}, so no project to bind to. Check it.")
        options.setdefault("embedder", self.embedder or "default")
        return memkernel.open(self.store, create=self.create, folder=folder, **options)

    def agent(self, memory: Memory, name: str, via: str) -> Agent:
        agent = memory.agent(name, scopes=self.scope or None, log_days=self.log_days)
        agent._access = replace(agent._access, via=via)
        return agent

    def arguments(self) -> list[str]:
        """These settings, as a host is to pass them."""
        values = [("store", self.store), ("embedder", self.embedder)]
        values += [("scope", scope) for scope in self.scope]
        if self.log_days != limits.RECALL_LOG_DAYS:
            values.append(("log-days", str(self.log_days)))
        flags = {"--read-only": self.read_only, "--subagents": self.subagents}
        pairs = (part for name, value in values if value for part in (f"--{name}", value))
        return [*pairs, *(flag for flag, given in flags.items() if given)]
