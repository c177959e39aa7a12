"""Checking the lines of a lossless export. An error names the field, never its value."""

import json
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from math import isfinite
from typing import Any

from memkernel.model import limits
from memkernel.model.clock import within_calendar
from memkernel.model.errors import BadInput
from memkernel.model.records import ID, PUBLIC_FIELDS, STATUSES, TYPES, Record
from memkernel.store import plans, remarks
from memkernel.store.ledger import Standing
from memkernel.store.tombstones import Tombstone

Entry = Mapping[str, Any]

_LARGEST_NUMBER = 10**17
_TIMES = frozenset(("at", "valid_until", "expires", "known_from", "known_until"))
_SHAPES: dict[str, type] = dict.fromkeys(PUBLIC_FIELDS, str) | {
    **dict.fromkeys(("revision", "line"), int),
    **dict.fromkeys(("backdated", "redacted"), bool),
    **dict.fromkeys(("details", "extra"), dict),
    "tags": list,
}
_REQUIRED = ("id", "type", "text", "scope", "at", "known_from")
_BESIDE_FIELDS = frozenset(
    ("entry", "identity", "withdrawn", "relabelled", "ups", "downs", "confirmed")
)
_WORDED_DETAILS = ("state", "owner", "due", "closed_at", "waiting_on", "trigger", "project", "link")


def _wrong(name: str) -> BadInput:
    return BadInput(f"its {name} is missing or not valid")


def number(entry: Entry, name: str, least: int = 0, most: int = _LARGEST_NUMBER) -> int:
    value = entry.get(name)
    if type(value) is not int or not least <= value <= most:
        raise _wrong(name)
    return value


def words(entry: Entry, name: str) -> str:
    try:
        return limits.checked_text(entry.get(name), name)
    except BadInput:
        raise _wrong(name) from None


def record_id(entry: Entry, name: str) -> str:
    if not ID.fullmatch(id_ := words(entry, name)) or int(id_[1:]) > _LARGEST_NUMBER:
        raise _wrong(name)
    return id_


def time(entry: Entry, name: str) -> datetime:
    try:
        moment = datetime.fromisoformat(entry[name])
        if moment.tzinfo:
            return within_calendar(moment).astimezone(UTC)
    except (KeyError, TypeError, ValueError):
        pass
    raise _wrong(name)


def optional_time(entry: Entry, name: str) -> datetime | None:
    return None if entry.get(name) is None else time(entry, name)


def hexadecimal(value: Any, name: str, lengths: Collection[int]) -> bytes:
    try:
        if len(decoded := bytes.fromhex(value)) in lengths:
            return decoded
    except (TypeError, ValueError):
        pass
    raise _wrong(name)


def identity(value: Any) -> bytes:
    return hexadecimal(value, "identity", (18, 20))


def weight(entry: Entry) -> float:
    value = entry.get("weight")
    if not isinstance(value, int | float) or abs(value) > _LARGEST_NUMBER or not isfinite(value):
        raise _wrong("weight")
    return float(value)


def secrets(entry: Entry) -> list[bytes]:
    if not isinstance(given := entry.get("secrets"), list) or not given:
        raise _wrong("secrets")
    return [hexadecimal(secret, "secrets", (32,)) for secret in given]


def tombstone(entry: Entry, key_ids: list[int]) -> Tombstone:
    kind, plan = entry.get("kind"), words(entry, "plan")
    if kind not in ("text", "source", "phrase", "cut"):
        raise _wrong("kind")
    if not plans.CODE.fullmatch(plan):
        raise _wrong("plan")
    digest = hexadecimal(entry.get("digest"), "digest", (16,))
    scope = hexadecimal(entry.get("scope"), "scope", (0, 16))
    stone = Tombstone(kind, digest, scope, key_ids[number(entry, "key", 1, len(key_ids)) - 1], plan)
    if kind in ("text", "source"):
        return stone
    return stone._replace(length=number(entry, "length", 1), lead=number(entry, "lead", 0, 255))


def remark(entry: Entry) -> tuple[str, dict[str, Any]]:
    if (table := words(entry, "table")) not in remarks.TABLES:
        raise _wrong("table")
    return table, {
        name: hexadecimal(entry.get(name), name, (16,))
        if shape is bytes
        else (number if shape is int else words)(entry, name)
        for name, shape in remarks.TABLES[table].items()
    }


def standing(entry: Entry) -> Standing | None:
    if "ups" not in entry:
        return None
    return Standing(number(entry, "ups"), number(entry, "downs"), optional_time(entry, "confirmed"))


def revision(entry: Entry) -> Record:
    fields: dict[str, Any] = {}
    for name, value in entry.items():
        if value is None or name in _BESIDE_FIELDS:
            continue
        if (shape := _SHAPES.get(name)) is None:
            raise BadInput("it has a field that no record has")
        if type(value) is not shape:
            raise _wrong(name)
        if name in _TIMES:
            value = time(entry, name)
        elif shape is int:
            value = number(entry, name)
        elif isinstance(value, str) and not _is_plain(value):
            # A forget can leave an earlier revision with no text.
            value = words(entry, name) if value.strip() else value
        fields[name] = value
    if missing := [name for name in _REQUIRED if name not in fields]:
        raise _wrong(missing[0])
    record = Record(**fields)
    if record.type not in TYPES or record_id(entry, "id")[0] != record.type[0]:
        raise _wrong("type")
    if record.status not in STATUSES:
        raise _wrong("status")
    if not record.scope.strip():
        raise _wrong("scope")
    if record.tags:
        record.tags = tuple(words({"tags": tag}, "tags") for tag in record.tags)
    else:
        record.tags = ()
    if record.details:
        check_details(record.details)
    return record


def _is_plain(text: str) -> bool:
    return text.isascii() and "\0" not in text and len(text) <= limits.TEXT_CHARACTERS


def check_details(details: Mapping[str, Any]) -> None:
    """The details that the search, the graph and the lists of commitments read."""

    def is_texts(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)

    links = details.get("links", [])
    try:
        json.dumps(details, ensure_ascii=False).encode()
        for name in ("due", "closed_at"):
            datetime.fromisoformat(details.get(name) or "2000-01-01")
    except (TypeError, ValueError):
        raise _wrong("details") from None
    if not (
        is_texts(details.get("aliases", []))
        and is_texts([details.get(name) or "" for name in _WORDED_DETAILS])
        and isinstance(links, list)
        and all(is_texts(link) and len(link) == 2 for link in links)
    ):
        raise _wrong("details")
