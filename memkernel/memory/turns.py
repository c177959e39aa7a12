"""Capturing what was said."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from memkernel.memory.access import Access
from memkernel.memory.intake import Report, Skip, take_in
from memkernel.model import limits
from memkernel.model.errors import BadInput, Unreachable
from memkernel.model.records import IMPORT, PERSON, Record
from memkernel.model.views import counted
from memkernel.store.revisions import source_identity

Turns = Iterable[Mapping[str, Any] | str]

_ALIASES = {"content": "text", "role": "speaker"}


def capture(access: Access, turns: Turns, scope: str | None, source: str) -> Report:
    if access.actor == PERSON:
        # Captured turns are other people's words, whoever passes them on.
        access = replace(access, actor=IMPORT)
    report = Report("Captured")
    reader = _TurnReader(access, scope, limits.checked_text(source, "source", 200))
    records = []
    for number, turn in enumerate(_as_list(turns), 1):
        try:
            record = reader.read(turn)
        except BadInput as error:
            raise BadInput(f"Turn {number}: {error} Nothing was captured.") from None
        if record:
            records.append(record)
        else:
            report.skip(Skip("no text"))
    try:
        take_in(access, records, report)
    except Unreachable as error:
        if not access.scribe.keep(lambda: take_in(access, records, Report("")), len(records)):
            raise
        raise Unreachable(
            f"{error} This process keeps the {counted(len(records), 'turn')}, and stores each "
            "once when the server is back."
        ) from None
    return report


def _as_list(turns: Any) -> list[Any]:
    turns = limits.frame_rows(turns)
    if isinstance(turns, Mapping | str) or not isinstance(turns, Iterable):
        turns = [turns]
    taken = list(islice(turns, limits.TURNS_PER_CAPTURE + 1))
    if len(taken) > limits.TURNS_PER_CAPTURE:
        raise BadInput(f"One capture takes up to {limits.TURNS_PER_CAPTURE:,} turns. Split them.")
    return taken


class _TurnReader:
    def __init__(self, access: Access, scope: str | None, source: str) -> None:
        self._access = access
        self._source = source
        self._now = access.clock.instant("now", "now")
        self._scope = cache(lambda name: access.scope(scope if name is None else name))
        self._checked = cache(limits.optional_text)
        self._repeats: Counter[bytes] = Counter()
        self._texts: dict[bytes, str] = {}

    def read(self, turn: object) -> Record | None:
        if not isinstance(turn, dict | Mapping | str):
            raise BadInput('it must be a dictionary such as {"text": "...", "speaker": "Ana"}.')
        given = {"text": turn} if isinstance(turn, str) else dict(turn)
        for alias, name in _ALIASES.items():
            if alias in given and name not in given:
                given[name] = given.pop(alias)
        if "text" not in given:
            raise BadInput('it has no "text". Add that key.')
        text = limits.optional_text(given.pop("text"), "text", limits.TEXT_CHARACTERS)
        if text is None:
            return None
        at = given.pop("at", None)
        record = Record(
            type="turn",
            text=text,
            scope=self._scope(self._label(given, "scope")),
            speaker=self._label(given, "speaker"),
            session=self._label(given, "session"),
            source_id=self._label(given, "source_id"),
            tags=limits.checked_tags(given.pop("tags", None)),
            at=self._now if at is None else self._access.clock.instant(at, "at"),
            known_from=self._now,
            source=self._source,
            actor=self._access.actor,
            extra=given,
        )
        record.identity = self._identify(record, timed=at is not None)
        if self._texts.setdefault(record.identity, text) != text:
            raise BadInput("an earlier turn has its session and source_id. Make them differ.")
        return record

    def _label(self, given: dict[str, Any], name: str) -> str | None:
        value = given.pop(name, None)
        return None if value is None else self._checked(str(value), name)

    def _identify(self, record: Record, *, timed: bool) -> bytes:
        conversation = f"{record.scope}\0{record.session}"
        if record.source_id:
            return source_identity(self._source, conversation, record.source_id)
        # With no id, the nth time that a speaker says this is the same turn in every call.
        content = f"\0{record.speaker}\0{record.at if timed else ''}\0{record.text}"
        first = source_identity(self._source, conversation, content)
        self._repeats[first] += 1
        return source_identity(self._source, conversation, f"{self._repeats[first]}{content}")
