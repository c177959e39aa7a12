"""Bringing memory in."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

from memkernel.front.confirming import Confirming, applies
from memkernel.model.errors import BadInput
from memkernel.model.records import Ids

if TYPE_CHECKING:
    import pandas as pd

    from memkernel.formats.discovery import Places
    from memkernel.formats.live.deleting import Deletions, UpstreamPlan
    from memkernel.memory.intake import Report


class Importing(Confirming):
    @overload
    def import_(self, path: None = None, **options: Any) -> Places: ...
    @overload
    def import_(self, path: str | os.PathLike[str] | pd.DataFrame, **options: Any) -> Report: ...
    def import_(  # type: ignore[misc]
        self,
        path: str | os.PathLike[str] | pd.DataFrame | None = None,
        *,
        format: str | None = None,
        scope: str | None = None,
        columns: Mapping[str, str] | None = None,
        token: str | None = None,
        subagents: bool = False,
        dry_run: bool = False,
        progress: bool = True,
    ) -> Report | Places:
        """Import a file, folder, archive, DataFrame or server's URL. The format is recognised.

        With no path, list the stores that are in their usual places, and import nothing.
        """
        from memkernel.formats import importing

        if path is None:
            from memkernel.formats.discovery import places

            if format or scope or columns or token:
                raise BadInput("Give the path to import, or no options to list what there is.")
            reading = importing.reading_for(self._access, subagents=subagents)
            return places(self._access.place.folder, replace(reading, progress=progress))
        return importing.import_(
            self._access,
            path,
            format=format,
            scope=scope,
            columns=columns,
            token=token,
            subagents=subagents,
            dry_run=dry_run,
            progress=progress,
        )

    def delete_upstream(
        self,
        url: str,
        ids: Ids | None = None,
        *,
        format: str | None = None,
        token: str | None = None,
        confirm: str | None = None,
    ) -> UpstreamPlan | Deletions:
        """Preview deleting on a server these records, or all that is retired or forgotten here.

        With `confirm`, the code of such a preview, delete them and read back to check.
        """
        from memkernel.formats.live import deleting

        if confirm is None:
            return deleting.preview(self._access, url, ids, format, token)
        if ids is not None:
            raise BadInput("A plan already has its ids. Give the code or the ids, not both.")
        return deleting.apply(self._access, url, confirm, token)

    @applies("delete-upstream")
    def _confirm_without_server(self, code: str) -> Deletions:
        raise BadInput(
            f"Plan {code} deletes on a server, whose address it does not keep. "
            f"Run: %memory delete-upstream --confirm {code} URL"
        )
