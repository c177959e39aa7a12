"""Which of a source's changes reach a stored record, and which the curator has overruled.

A record's revisions say who last set each field, so nothing else needs to be kept.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

from memkernel.memory.changes import value_of
from memkernel.model.records import IMPORT, LIVE, Record
from memkernel.store import batches, imports, revisions
from memkernel.store.store import Transaction

_SUBSTANCE = ("text", "status", "valid_until")
_DESCRIPTION = ("title", "kind", "why", "quote", "tags", "details", "expires", "extra")
# These follow a change of text, and are no change by themselves.
_WITH_TEXT = ("redacted", "at", "file", "line")
_WITH_CAPTURED_TEXT = ("redacted", "speaker", "tags", "extra")
# The extra field of a turn from which capture left something out.
TRIMMED = "trimmed"


def is_outdated(new: Record, old: Record) -> bool:
    return new.backdated and new.at < old.at


def differences(old: Record, new: Record, *, whole: bool, own: bool) -> dict[str, Any]:
    """What the source would change. It is `whole` unless it is a log or an excerpt.

    Any but the record's `own` origin may be an older copy, which must not turn back the clock.
    """
    if not own and is_outdated(new, old):
        return {}
    # A turn's title is its session's, and a new one is no reason to revise every turn.
    names = (*_SUBSTANCE, *_DESCRIPTION) if whole and new.type != "turn" else _SUBSTANCE
    found = {
        name: getattr(new, name) for name in names if value_of(new, name) != value_of(old, name)
    }
    if not own and old.status not in LIVE and new.status != "quarantined":
        found.pop("status", None)
        found.pop("valid_until", None)
    if old.type == "turn" and old.extra.get(TRIMMED) and not new.extra.get(TRIMMED):
        found.pop("text", None)
    if "text" in found:
        following = _WITH_TEXT if new.backdated else _WITH_CAPTURED_TEXT
        found |= {name: getattr(new, name) for name in following}
        found |= {"extra": new.extra} if new.extra.get(TRIMMED) else {}
    return found


class Decisions:
    """What curators have done to some records."""

    def __init__(self, tx: Transaction, records: Iterable[Record], actor: str = IMPORT) -> None:
        self._tx, self._importers = tx, (IMPORT, actor)
        self._histories = revisions.all_revisions(tx, [r.number for r in records if r.revision > 1])

    def allowed(self, old: Record, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The changes that overrule nobody."""
        kept = {name: v for name, v in changes.items() if not self._decided(old, name)}
        if "text" not in kept:
            kept = {name: v for name, v in kept.items() if name not in _WITH_TEXT}
        elif changes.get("status") == "quarantined":
            # Whatever was decided about the old words, the new ones have not been read.
            kept["status"] = "quarantined"
        return kept

    def _decided(self, old: Record, name: str) -> bool:
        if name in _DESCRIPTION and old.number in self._relabelled:
            return True
        if not (history := self._histories.get(old.number)):
            return False
        given = [value_of(history[0], name)]
        for before, after in pairwise(history):
            if (value := value_of(after, name)) != value_of(before, name) and (
                after.actor in self._importers
                # Undoing an import decides nothing about the next one.
                or (value in given and (after.number, after.revision) in self._undoing)
            ):
                given.append(value)
        return bool(value_of(old, name) != given[-1])

    @cached_property
    def _relabelled(self) -> set[int]:
        return imports.relabelled(self._tx)

    @cached_property
    def _undoing(self) -> set[tuple[int, int]]:
        return batches.written_by_action(self._tx, "undo")
