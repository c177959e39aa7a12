"""Turning what a curator points at into records: ids, a filter, a table, a finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.filters import EVERYTHING, FilterOptions, refuse_clocks
from memkernel.model.records import Record, checked_ids, each_id
from memkernel.store import revisions
from memkernel.store.store import Transaction

_BY_AGE = {"oldest": min, "newest": max}


def _is_one(given: object) -> bool:
    return isinstance(given, str | Record)


def _parts(given: Any) -> list[Any] | None:
    """What a collection is made of, or None for anything else."""
    if (columns := getattr(given, "columns", None)) is not None:
        if name := next((name for name in ("id", "ids") if name in columns), None):
            return list(each_id(given) if name == "id" else given[name])
        raise BadInput("The table has no column named id or ids. Keep one when you filter it.")
    # A whole audit has ids too, but it is its findings that are groups.
    if isinstance(given, Iterable) and not _is_one(given):
        parts = list(given)
        if not hasattr(given, "ids") or any(hasattr(part, "ids") for part in parts):
            return parts
    ids = getattr(given, "ids", None)
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else None


def ids_in(given: object) -> list[str]:
    """Ids from ids, records, a DataFrame, anything that has `.ids`, or any nesting of those."""
    if _is_one(given) or (parts := _parts(given)) is None:
        return checked_ids(given)
    return list(dict.fromkeys(id_ for part in parts for id_ in ids_in(part)))


def groups_in(given: object) -> list[list[str]]:
    """Ids that stand side by side are one group, and so is each collection among them."""
    if _is_one(given) or (parts := _parts(given)) is None:
        return [checked_ids(given)]
    loose = ids_in([part for part in parts if _is_one(part)])
    nested = [group for part in parts if not _is_one(part) for group in groups_in(part)]
    return [loose, *nested] if loose else nested


def findings_in(given: Any) -> Iterator[tuple[list[str], str | None]]:
    """The ids of each finding of an audit or its table, and of copies the one that stays."""
    if {"rule", "ids", "keep"} <= set(getattr(given, "columns", ())):
        for ids, keep in zip(given["ids"], given["keep"], strict=True):
            yield list(ids), keep if isinstance(keep, str) else None
    elif hasattr(given, "rule") and hasattr(given, "keep"):
        yield list(given.ids), given.keep
    elif isinstance(given, Sequence) and not isinstance(given, str):
        for part in given:
            yield from findings_in(part)


def refuse_blanks(options: Any) -> None:
    """A variable that is None by mistake must not widen a plan to the whole store."""
    if blank := next((name for name, value in options.items() if value is None), None):
        raise BadInput(f"{blank} is None. Give it a value, or leave it out.")


def chosen(
    access: Access, tx: Transaction, given: tuple[object, ...], filters: FilterOptions
) -> list[Record]:
    """The records given, those that pass the filters, or with both, the given ones that pass."""
    refuse_blanks(filters)
    refuse_clocks(filters)
    if not (given or filters):
        raise BadInput("Nothing was selected. Give ids, records, a DataFrame, or a filter.")
    wanted = access.filter(filters)
    refuse_misspelt(access, tx, filters)
    if not given:
        # What has expired is still there to be cleaned up.
        found = revisions.select(tx, replace(wanted, expired=True))
        return sorted(found, key=lambda record: record.number)
    if "status" not in filters:
        wanted = replace(wanted, statuses=EVERYTHING.statuses, expired=True)
    return [r for r in access.require(tx, ids_in(given)) if not wanted.objection(r, tx.now)]


def refuse_misspelt(access: Access, tx: Transaction, filters: FilterOptions) -> None:
    if "scope" in filters:
        in_use = revisions.labels_in_use(tx, "scope")
        for name in limits.one_or_many(filters["scope"]):
            if in_use.isdisjoint(access.filter({"scope": name}).scopes):
                raise NotFound("No record has that scope. The store's status lists them.")
    if "source" in filters:
        wanted = access.filter({"source": filters["source"]}).sources
        if not wanted <= revisions.labels_in_use(tx, "source"):
            raise NotFound("No record has that source. Check its spelling.")


class Keepers:
    """The curator's choice of which record of each group stays: ids, "oldest" or "newest"."""

    def __init__(self, keep: object) -> None:
        self._by_age = _BY_AGE.get(keep.strip().lower()) if isinstance(keep, str) else None
        self.ids = [] if keep is None or self._by_age else ids_in(keep)
        self._named, self._unused = set(self.ids), set(self.ids)

    def of(self, group: Sequence[Record], sides: Mapping[str, str] | None = None) -> Record | None:
        """Several may be named only if they are on one of the `sides` of a conflict."""
        if self._by_age:
            return self._by_age(group, key=lambda record: (record.at, record.number))
        named = [record for record in group if record.id in self._named]
        if len({(sides or {}).get(record.id, record.id) for record in named}) > 1:
            raise BadInput(f"{named[0].id} and {named[1].id} are of one group. Keep one of them.")
        self._unused -= {record.id for record in named}
        return named[0] if named else None

    def check_all_used(self) -> None:
        if self._unused:
            raise BadInput(
                f"{min(self._unused)} is to be kept, but it is not a current or contested member "
                "of any group. Add it to its group, or keep another."
            )
