"""How much changed in each hour, day, week, month or year, and through whom."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from functools import cache
from typing import Any, NamedTuple

from memkernel.curation.history.diff import any_status
from memkernel.memory.access import Access
from memkernel.memory.changes import change_name, tally
from memkernel.model import limits
from memkernel.model.clock import from_micros, to_micros
from memkernel.model.filters import EVERYTHING, Filter, FilterOptions, Labels
from memkernel.model.moments import backdating_note
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted
from memkernel.store import chronicle
from memkernel.store.codec import decode_tags
from memkernel.store.store import Transaction

# Every zone's hours start on a quarter of an hour, so changes are first counted by those.
_QUARTER = 15 * 60 * 1_000_000
_BAR_WIDTH = 16
_NAMES_SHOWN = 3


def _day(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, fold=0)


# For each unit: the start of the period that holds a local time, and how that is written.
_UNITS: dict[str, tuple[Callable[[datetime], datetime], str]] = {
    "hour": (lambda moment: moment.replace(minute=0), "%Y-%m-%d %H:%M"),
    "day": (_day, "%Y-%m-%d"),
    "week": (lambda moment: _day(moment) - timedelta(days=moment.weekday()), "%Y-%m-%d"),
    "month": (lambda moment: _day(moment).replace(day=1), "%Y-%m"),
    "year": (lambda moment: _day(moment).replace(month=1, day=1), "%Y"),
}


class Activity(NamedTuple):
    period: datetime
    change: str
    actor: str
    source: str | None
    backdated: bool
    records: int


class Timeline(Listing[Activity]):
    frame_columns = Activity._fields

    def __init__(self, items: Iterable[Activity], by: str, zone: tzinfo) -> None:
        super().__init__(items)
        self.by, self._zone = by, zone

    def _row(self, item: Activity) -> dict[str, Any]:
        return item._asdict()

    def view(self) -> View:
        periods: dict[datetime, list[Activity]] = {}
        for item in self:
            periods.setdefault(item.period, []).append(item)
        totals = {start: sum(a.records for a in items) for start, items in periods.items()}
        most = max(totals.values(), default=1)
        rows: Cells = [
            [
                start.strftime(_UNITS[self.by][1]),
                "▇" * -(-totals[start] * _BAR_WIDTH // most),
                _described(periods[start]),
            ]
            for start in list(periods)[-ROWS_SHOWN:]
        ]
        notes = backdating_note(sum(item.records for item in self if item.backdated))
        if len(periods) > ROWS_SHOWN:
            notes.insert(0, f"Showing the last {ROWS_SHOWN} of {len(periods):,}. All are in .df.")
        headline = f"{counted(sum(totals.values()), 'change')} by {self.by} ({self._zone})"
        return View(headline if self else "No change", [self.by, "", "changes"], rows, notes)


def _described(items: list[Activity]) -> Passage:
    changes, writers = Counter[str](), Counter[str]()
    for item in items:
        changes[item.change] += item.records
        writers[f"{item.actor}, {item.source}" if item.source else item.actor] += item.records
    names = [f"{name} ({count:,})" for name, count in writers.most_common(_NAMES_SHOWN)]
    more = [f"and {len(writers) - _NAMES_SHOWN:,} more"] if len(writers) > _NAMES_SHOWN else []
    return Passage(tally(changes), detail=" · ".join(names + more))


def timeline(access: Access, by: object, filters: FilterOptions) -> Timeline:
    units = list(_UNITS) if by is None else [limits.checked_choice(by, "by", _UNITS)]
    zone = access.clock.zone
    with access.store.read() as tx:
        counts = _by_quarter(tx, any_status(access, filters))
    quarters = {quarter: from_micros(quarter * _QUARTER).astimezone(zone) for quarter, *_ in counts}
    # Unless one is asked for, the unit is the finest whose periods all fit on the screen.
    for unit in units:
        starts = {quarter: _UNITS[unit][0](moment) for quarter, moment in quarters.items()}
        if len(set(starts.values())) <= ROWS_SHOWN:
            break
    totals = Counter[tuple[Any, ...]]()
    for (quarter, *rest), count in counts.items():
        totals[starts[quarter], *rest] += count
    items = [Activity._make([*key, count]) for key, count in totals.items()]
    return Timeline(sorted(items, key=lambda a: (a.period, -a.records)), unit, zone)


def _by_quarter(tx: Transaction, wanted: Filter) -> Counter[tuple[Any, ...]]:
    start = to_micros(wanted.since) if wanted.since else -(2**62)
    end = to_micros(wanted.until) - 1 if wanted.until else 2**62
    end = min(end, to_micros(tx.moment)) if tx.moment else end

    @cache
    def read(stored: tuple[Any, ...]) -> tuple[Labels, bool]:
        labels = Labels._make([*stored[:-1], decode_tags(stored[-1])])
        return labels, not wanted.label_objection(labels)

    counts, previous = Counter[tuple[Any, ...]](), None
    added = chronicle.first_revisions(tx, wanted, start, end, _QUARTER)
    for count, quarter, actor, source, backdated in added:
        counts[quarter, "added", actor, source, bool(backdated)] += count
    for rows in chronicle.of_revised_records(tx):
        for row in rows:
            revision, known, actor, backdated = row[:4]
            labels, passes = read(row[4:])
            if revision > 1 and passes and start <= known <= end:
                name = change_name(previous, labels)
                counts[known // _QUARTER, name, actor, labels.source, bool(backdated)] += 1
            previous = labels
    # An erased record has no labels left, so it passes no filter on them.
    if replace(wanted, since=None, until=None) == EVERYTHING:
        for _, action, actor, at in chronicle.erasures_between(tx, start - 1, end):
            if action == "forget":
                counts[at // _QUARTER, "erased", actor, None, False] += 1
    return counts
