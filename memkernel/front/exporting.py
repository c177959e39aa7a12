"""Taking memory out, and going back to a backup."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from memkernel.front.confirming import Confirming, applies
from memkernel.front.routing import routed
from memkernel.memory import lifecycle
from memkernel.model import disk
from memkernel.model.filters import FilterOptions
from memkernel.model.records import ID, Ids, Records
from memkernel.store.store import RESTORE_PLAN

if TYPE_CHECKING:
    from memkernel.curation.copies import Copies
    from memkernel.curation.forget_plans import Plan
    from memkernel.curation.publishing import Exported
    from memkernel.curation.restoring import Restore


class Exporting(Confirming):
    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        ids: Ids | None = None,
        plan: Plan | str | None = None,
        overwrite: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Exported:
        """Write records to a .jsonl (lossless), .csv or .graphml file, or to a Markdown folder.

        `format="ids"` lists the original ids to delete upstream. Recall's filters, `ids`, or a
        forget's `plan` choose the records. Only an earlier export is replaced without `overwrite`.
        """
        from memkernel.formats.export.exporting import export

        self._access.scribe.try_flush()
        return export(
            self._access, path, filters, format=format, ids=ids, plan=plan, overwrite=overwrite
        )

    def exports(self) -> Copies:
        """The exports, backups and reports that were written from this store and still exist."""
        from memkernel.curation.copies import Copies

        with self._access.store.read() as tx:
            return Copies(tx)

    def backup(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Exported:
        """Copy the whole store as it is at one moment, while others go on writing."""
        from memkernel.curation import restoring

        return restoring.back_up(self._access, path, overwrite=overwrite)

    @routed("ids")
    def restore(self, *ids: Ids | os.PathLike[str]) -> Records | Restore:
        """Undo the retiring or superseding of records; given a path, preview restoring a backup.

        That preview changes nothing until it is applied. What was forgotten stays forgotten.
        """
        from memkernel.curation import restoring

        if len(ids) == 1 and _is_path(ids[0]):
            return restoring.preview(self._access, ids[0])
        return lifecycle.restore(self._access, ids)

    @applies(RESTORE_PLAN)
    def _restore_backup(self, code: str) -> Restore:
        from memkernel.curation import restoring

        done = restoring.apply(self._access, code)
        self._searcher.drop()
        return done


def _is_path(given: object) -> bool:

    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    looks_like_one = any(mark in given for mark in "./\\~") or disk.may_exist(Path(given))
    return looks_like_one and bool(given.strip()) and not ID.fullmatch(given.strip().lower())
