"""A filter, as far as SQL can test it."""

from functools import cache
from itertools import chain
from typing import Any

from memkernel.model.clock import to_micros
from memkernel.model.filters import Filter
from memkernel.store.codec import decode_tags
from memkernel.store.store import placeholders


def label_tests(wanted: Filter) -> tuple[str, list[Any]]:
    """The part of a filter that SQL can test, apart from the type: conditions, and their values."""
    labels = {"status": wanted.statuses, "scope": wanted.scopes}
    labels |= {"kind": wanted.kinds, "source": wanted.sources}
    sql = "".join(f" AND {n} IN ({placeholders(len(v))})" for n, v in labels.items() if v)
    values: list[Any] = [*chain(*labels.values())]
    for test, moment in ((">=", wanted.since), ("<", wanted.until)):
        if moment:
            sql, values = f"{sql} AND valid_from {test} ?", [*values, to_micros(moment)]
    return sql, values


class Sieve:
    """A filter's labels as SQL tests them, and the columns that must be tested here."""

    def __init__(self, wanted: Filter) -> None:
        self.tests, self.values = label_tests(wanted)
        if wanted.types:
            self.tests += f" AND type IN ({placeholders(len(wanted.types))})"
            self.values += wanted.types
        self.columns = ", speaker, tags" if wanted.speakers or wanted.tags else ""

        @cache
        def passes(speaker: str | None = None, tags: str | None = None) -> bool:
            return not wanted.folded_objection(speaker, decode_tags(tags))

        self.passes = passes
