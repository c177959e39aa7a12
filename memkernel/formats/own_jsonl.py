"""Our own JSON Lines and CSV. Each is read in one transaction, so an error undoes it all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

from memkernel.curation import findings, finishing, forgetting
from memkernel.curation.forget_plans import Plan
from memkernel.formats import grids, tables
from memkernel.formats import own_entries as checked
from memkernel.formats.export.lossless import FORMAT, VERSION
from memkernel.formats.export.spreadsheet import IDENTITY
from memkernel.formats.own_merge import UNLISTED_FROM, Incoming, Merge, merging
from memkernel.formats.reading import Reader, Reading, Skip, Source
from memkernel.memory.access import Access
from memkernel.memory.intake import Report
from memkernel.model.errors import BadInput
from memkernel.model.progress import progress_bar
from memkernel.model.records import ID, PERSON, Record
from memkernel.model.views import View, counted
from memkernel.store import ledger, remarks, tombstones
from memkernel.store.edges import Edge
from memkernel.store.store import Transaction

_RECORDS_PER_BATCH = 20_000
_CHARACTERS_PER_BATCH = 2**24
_SEARCHED_BYTES = 2**18
_OUR_ENTRY = re.compile(
    rf'"entry"\s*:\s*"(?:{FORMAT}"|(?:record|revision)",\s*"id"\s*:\s*"{ID.pattern}")'.encode()
)
# Entries come in this order. A record's earlier revisions stand right before it.
_STAGES = {FORMAT: 0, "keys": 1, "tombstone": 2, "revision": 3, "record": 3}
_STAGES |= {"edge": 4, "served": 5, "remark": 6, "end": 7}


@dataclass(repr=False)
class ExportReport(Report):
    # The forget of records here that the export's tombstones match, if any do.
    plan: Plan | None = None

    def data(self) -> dict[str, Any]:
        return super().data() | {"plan": None if self.plan is None else self.plan.code}

    def view(self) -> View:
        view = super().view()
        if self.plan is not None:
            if view.command:
                view.notes[-1] += f" {view.command}"
            view.notes.append("To erase here too what the export had forgotten, run:")
            view.columns, view.rows = ["", "", ""], self.plan.view().rows
            view.command = f"%forget --confirm {self.plan.code}"
        return view


class _Loader:
    """Takes an export's entries one by one."""

    def __init__(self, tx: Transaction, reading: Reading, report: Report) -> None:
        self._tx, self._scope, self._report = tx, reading.scope, report
        self.merge = Merge(tx, report)
        self.stage = -1
        self.stones = self.merge.tombstones
        self._key_ids: list[int] = []
        self._shares_key = False
        self._earlier: list[Record] = []
        self._seen: set[object] = set()
        self._batch: list[Incoming] = []
        self._characters = 0

    def take(self, entry: checked.Entry) -> None:
        name = entry.get("entry")
        if not isinstance(name, str) or name not in _STAGES:
            raise BadInput("it is no entry of a memkernel export")
        stage = _STAGES[name]
        repeated = stage == self.stage and name in (FORMAT, "keys", "end")
        if stage < self.stage or repeated or (self.stage < 0) != (name == FORMAT):
            raise BadInput("it is out of order")
        if self.stage <= _STAGES["record"] < stage:
            self._end_records()
        self.stage = stage
        getattr(self, "_header" if name == FORMAT else f"_{name}")(entry)

    def _header(self, entry: checked.Entry) -> None:
        if checked.number(entry, "version", 1) > VERSION:
            raise BadInput("it is from a newer memkernel, so upgrade jupyter-memkernel")
        self._last_id = checked.number(entry, "last_id")

    def _keys(self, entry: checked.Entry) -> None:
        self._key_ids = tombstones.join_ring(self._tx, checked.secrets(entry))
        self._shares_key = self._key_ids[0] == tombstones.key_ring(self._tx)[0].id

    def _tombstone(self, entry: checked.Entry) -> None:
        self.stones[checked.tombstone(entry, self._key_ids)] = checked.time(entry, "at")

    def _revision(self, entry: checked.Entry) -> None:
        record, earlier = checked.revision(entry), self._earlier
        if record.revision != len(earlier) + 1 or (
            earlier and (earlier[-1].id != record.id or earlier[-1].known_from > record.known_from)
        ):
            raise BadInput("it does not follow from the revision before it")
        record.scope, record.known_until = self._scope or record.scope, None
        if earlier:
            earlier[-1].known_until = record.known_from
        self.merge.clean(record)
        earlier.append(record)
        self._characters += len(record.text)

    def _record(self, entry: checked.Entry) -> None:
        self._revision(entry)
        history, self._earlier = self._earlier, []
        identity, number = checked.identity(entry.get("identity")), history[0].number
        if not history[-1].text.strip():
            raise BadInput("its text is empty")
        withdrawn = entry.get("withdrawn") is True
        names = [number, (identity, withdrawn)]
        if not self._seen.isdisjoint(names):
            raise BadInput("it repeats an earlier record")
        self._seen.update(names)
        self._last_id = max(self._last_id, number)
        self._batch.append(
            Incoming(history, identity, checked.standing(entry), withdrawn, "relabelled" in entry)
        )
        if len(self._batch) >= _RECORDS_PER_BATCH or self._characters >= _CHARACTERS_PER_BATCH:
            self._flush()

    def _flush(self) -> None:
        self.merge.add(self._batch)
        self._batch, self._characters = [], 0

    def _end_records(self) -> None:
        if self._earlier:
            raise BadInput("the revisions before it lack their record")
        self._flush()
        self.merge.finish(self._last_id)

    def _edge(self, entry: checked.Entry) -> None:
        ends = (int(checked.record_id(entry, end)[1:]) for end in ("from", "to"))
        edge = Edge(next(ends), next(ends), checked.words(entry, "type"), checked.weight(entry))
        times = checked.time(entry, "known_from"), checked.optional_time(entry, "known_until")
        self.merge.link(ledger.DatedEdge(edge, *times))

    def _served(self, entry: checked.Entry) -> None:
        number = int(checked.record_id(entry, "id")[1:])
        self.merge.served(number, checked.words(entry, "agent"), checked.time(entry, "at"))

    def _remark(self, entry: checked.Entry) -> None:
        table, row = checked.remark(entry)
        # A hash means nothing under another key.
        if self._shares_key or bytes not in remarks.TABLES[table].values():
            self.merge.remark(table, row)

    def _end(self, entry: checked.Entry) -> None:
        # They are stored last, so that they do not stop the records that outlived them. Those of
        # this store's own plans are here already, unless a person has lifted them.
        own = ledger.applied_plans(self._tx)
        self.stones = {stone: at for stone, at in self.stones.items() if stone.plan not in own}
        before = tombstones.count(self._tx)
        tombstones.add_dated(self._tx, self.stones)
        if added := tombstones.count(self._tx) - before:
            self._tx.log("block", [None])
            self._report.notes.append(f"The export brought {counted(added, 'tombstone')}.")


def _entries(file: Source, *, progress: bool) -> Iterator[tuple[int, checked.Entry | Skip]]:
    with progress_bar("Importing", file.path.stat().st_size, "B", shown=progress) as advance:
        yield from replace(file, advance=advance).rows()


def _load(loader: _Loader, file: Source, reading: Reading) -> None:
    for line, entry in _entries(file, progress=reading.progress):
        try:
            if isinstance(entry, Skip):
                raise BadInput("it is not a whole JSON object")
            loader.take(entry)
        except BadInput as error:
            raise BadInput(
                f"{file.location}, line {line}: {str(error).rstrip('.')}. Nothing was imported. "
                "Repair the line, or export again."
            ) from None
    if loader.stage != _STAGES["end"]:
        raise BadInput(
            f"{file.location} was cut short: its last line is missing. Nothing was imported. "
            "Copy it again, or export again."
        )


def _import_lines(access: Access, file: Source, reading: Reading) -> Report:
    report = ExportReport("memkernel export", dry_run=reading.dry_run)
    with merging(access, file, report) as tx:
        loader = _Loader(tx, reading, report)
        _load(loader, file, reading)
        among = loader.merge.differing() if loader.stones else []
        found = forgetting.repeat(tx, loader.stones, among, surviving=loader.merge.matched)
        if found.items:
            held = counted(len(found.items), "record")
            report.notes.append(f"What the export's store has forgotten is still in {held} here.")
        if found.items and not reading.dry_run:
            apply = partial(finishing.apply, replace(access, actor=PERSON))
            report.plan = Plan(found, findings.save(tx, found), apply, _no_impact)
    return report


def _no_impact(*_: object) -> NoReturn:
    raise BadInput("An import's plan is not weighed. Use mem.forget(plan.ids).impact(...).")


def _import_table(access: Access, file: Source, reading: Reading) -> Report:
    """The table reader reads our CSV. Here its rows meet the records that they were made from."""
    report = Report("CSV export", dry_run=reading.dry_run)
    with merging(access, file, report) as tx:
        merge, batch = Merge(tx, report, keeps_ids=False), []
        seen: set[object] = set()
        for item in tables.read(file, reading):
            if not isinstance(item, Record):
                report.skip(item if isinstance(item, Skip) else Skip("marked as deleted"))
            elif item.identity in seen:
                report.skip(Skip("it repeats an earlier row", item.file, item.line, problem=True))
            else:
                if not ID.fullmatch(item.id) or item.id[0] != item.type[0] or item.number in seen:
                    item.id = f"{item.type[0]}{UNLISTED_FROM + len(seen)}"
                seen |= {item.identity, item.number}
                item.scope, item.known_from = reading.scope or item.scope, min(item.at, tx.now)
                merge.clean(item)
                batch.append(Incoming([item], item.identity or b""))
            if len(batch) >= _RECORDS_PER_BATCH:
                merge.add(batch)
                batch = []
        merge.add(batch)
        merge.finish()
    return report


def take_over(access: Access, file: Source, reading: Reading) -> Report:
    return (_import_table if _is_our_table(file) else _import_lines)(access, file, reading)


def _is_our_table(file: Source) -> bool:
    return file.path.suffix.lower() == ".csv" and IDENTITY in file.opening.partition("\n")[0]


def recognises(file: Source) -> bool:
    # A file that is damaged at its start is still ours, and must not be read as a table.
    is_json = file.path.suffix.lower() in grids.JSON or file.head.startswith(b"{")
    return bool(is_json and _OUR_ENTRY.search(file.head, 0, _SEARCHED_BYTES)) or _is_our_table(file)


READER = Reader(
    name="memkernel",
    suffixes=(".jsonl", ".ndjson", ".csv"),
    recognises=recognises,
    take_over=take_over,
)
