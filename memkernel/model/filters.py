"""Which records a listing, a recall or a plan is about."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple, TypedDict

from memkernel.model import limits
from memkernel.model.clock import Clock, When
from memkernel.model.errors import BadInput
from memkernel.model.moments import instant_in_full, known_instant
from memkernel.model.paths import PAGE_TYPES
from memkernel.model.records import KINDS, LIVE, STATUSES, TYPES, Record
from memkernel.text.folding import fold

# An atom's kind, or a page's type.
ANY_KIND = tuple(dict.fromkeys((*KINDS, *PAGE_TYPES)))

Names = str | Iterable[str] | None


class FilterOptions(TypedDict, total=False):
    """Each takes one value or several, of which any may match."""

    type: Names
    kind: Names
    scope: Names
    tag: Names
    speaker: Names
    source: Names
    status: Names
    since: When | None
    until: When | None
    # What the store held at that time, and what is held to have been true at that time.
    known_at: When | None
    valid_at: When | None


class Labels(NamedTuple):
    """All that a filter asks of a record, apart from its times."""

    type: str
    kind: str | None
    status: str
    scope: str
    speaker: str | None
    source: str | None
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Filter:
    """An empty set admits everything."""

    types: frozenset[str] = frozenset()
    kinds: frozenset[str] = frozenset()
    scopes: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    speakers: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    statuses: frozenset[str] = frozenset(LIVE)
    expired: bool = False
    since: datetime | None = None
    until: datetime | None = None
    known_at: datetime | None = None
    valid_at: datetime | None = None

    def label_objection(self, labels: Labels | Record) -> str | None:
        """Why these labels do not pass, or None if they do."""
        if self.scopes and labels.scope not in self.scopes:
            return "other scope"
        if labels.status not in self.statuses:
            return labels.status
        if self.types and labels.type not in self.types:
            return "other type"
        if self.kinds and labels.kind not in self.kinds:
            return "other kind"
        if self.sources and labels.source not in self.sources:
            return "other source"
        return self.folded_objection(labels.speaker, labels.tags)

    def folded_objection(self, speaker: str | None, tags: Iterable[str]) -> str | None:
        """Of the labels whose case and accents do not count."""
        if self.speakers and fold(speaker or "") not in self.speakers:
            return "other speaker"
        if self.tags and self.tags.isdisjoint(map(fold, tags)):
            return "other tags"
        return None

    def objection(self, record: Record, now: datetime) -> str | None:
        if reason := self.label_objection(record):
            return reason
        if not self.expired and record.is_expired(self.valid_at or self.known_at or now):
            return "expired"
        if (self.since and record.at < self.since) or (self.until and record.at >= self.until):
            return "other time"
        if self.known_at and not _within(self.known_at, record.known_from, record.known_until):
            return "not known then"
        if self.valid_at:
            # One that was superseded at no known time is not claimed for any.
            ended = record.valid_until or (record.at if record.status == "superseded" else None)
            if not _within(self.valid_at, record.at, ended):
                return "not true then"
        return None

    def clock_notes(self, zone: tzinfo) -> list[str]:
        """The instants that the two clocks were set to."""
        clocks = {"As known at": self.known_at, "True at": self.valid_at}
        return [f"{name} {instant_in_full(at, zone)}." for name, at in clocks.items() if at]


def _within(moment: datetime, start: datetime, end: datetime | None) -> bool:
    """At the instant of a change, only what comes after it holds."""
    return start <= moment and (end is None or moment < end)


def refuse_clocks(options: Mapping[str, object]) -> None:
    if clock := next((n for n in ("known_at", "valid_at") if options.get(n) is not None), None):
        raise BadInput(f"{clock} does not apply here. Drop it, or list those records first.")


EVERYTHING = Filter(statuses=frozenset(STATUSES), expired=True)


def build_filter(
    options: FilterOptions, clock: Clock, scopes_named: Callable[[str], Iterable[str]]
) -> Filter:
    limits.refuse_unknown(options, "filter", FilterOptions.__annotations__)

    def given(name: str) -> list[str]:
        if (value := options.get(name)) is None:
            return []
        if not (values := limits.one_or_many(value)):
            raise BadInput(f"{name} is an empty list. Give a value, or leave it out.")
        return [limits.checked_text(v, name, limits.LABEL_CHARACTERS).strip() for v in values]

    def choices(name: str, allowed: tuple[str, ...]) -> frozenset[str]:
        return frozenset(limits.checked_choice(value, name, allowed) for value in given(name))

    statuses = choices("status", (*STATUSES, "all"))
    since, until = options.get("since"), options.get("until")
    start = None if since is None else clock.instant(since, "since")
    end = None if until is None else clock.instant(until, "until", day_end=True)
    if start and end and start >= end:
        raise BadInput("since is not before until, so nothing could match. Swap them.")
    known, valid = options.get("known_at"), options.get("valid_at")
    # What has been superseded was true once. What has been retired is not held to have been.
    usual = LIVE if valid is None else (*LIVE, "superseded")
    return Filter(
        types=choices("type", TYPES),
        kinds=choices("kind", ANY_KIND),
        scopes=frozenset(scope for name in given("scope") for scope in scopes_named(name)),
        tags=frozenset(map(fold, given("tag"))),
        speakers=frozenset(map(fold, given("speaker"))),
        sources=frozenset(given("source")),
        statuses=frozenset(STATUSES if "all" in statuses else statuses or usual),
        expired="all" in statuses,
        since=start,
        until=end,
        known_at=None if known is None else known_instant(clock, known, "known_at"),
        valid_at=None if valid is None else clock.instant(valid, "valid_at"),
    )
