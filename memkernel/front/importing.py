"""Bringing memory in."""

import os

from memkernel.formats import importing
from memkernel.front.handle import Handle
from memkernel.memory.intake import Report


class Importing(Handle):
    def import_(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        scope: str | None = None,
        subagents: bool = False,
        progress: bool = True,
    ) -> Report:
        """Import a file or folder of Claude Code transcripts or LoCoMo conversations."""
        return importing.import_path(
            self._access, path, format=format, scope=scope, subagents=subagents, progress=progress
        )
