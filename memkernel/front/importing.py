"""Bringing memory in."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from memkernel.formats import importing
from memkernel.front.handle import Handle
from memkernel.memory.intake import Report

if TYPE_CHECKING:
    import pandas as pd


class Importing(Handle):
    def import_(
        self,
        path: "str | os.PathLike[str] | pd.DataFrame",
        *,
        format: str | None = None,
        scope: str | None = None,
        columns: Mapping[str, str] | None = None,
        subagents: bool = False,
        dry_run: bool = False,
        progress: bool = True,
    ) -> Report:
        """Import a file or folder of Claude Code transcripts or LoCoMo conversations."""
        return importing.import_(
            self._access,
            path,
            format=format,
            scope=scope,
            columns=columns,
            subagents=subagents,
            dry_run=dry_run,
            progress=progress,
        )
