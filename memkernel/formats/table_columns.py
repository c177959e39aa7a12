"""Which of a table's columns holds which field of a record."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from memkernel.formats.export.spreadsheet import IDENTITY
from memkernel.formats.grids import plain_name
from memkernel.model import limits
from memkernel.model.errors import BadInput

# Each field's usual names, the likeliest first.
_NAMES = {
    "text": "text content memory memories message body fact statement utterance observation "
    "memorytext messagetext pagecontent document "
    "note notes description summary comment value what task data",
    "source_id": "sourceid id uuid memoryid messageid recordid",
    "type": "type recordtype memorytype",
    "kind": "kind category",
    "status": "status state",
    "deleted": "deleted isdeleted",
    "deleted_at": "deletedat",
    "archived": "archived isarchived",
    "active": "active isactive",
    "scope": "scope userid namespace",
    "title": "title subject",
    "key": "key",
    "why": "why reason rationale",
    "quote": "quote",
    "tags": "tags tag labels keywords",
    "speaker": "speaker role sender from author",
    "session": "session sessionid conversation conversationid thread threadid chatid",
    "at": "at createdat created timestamp datetime date time createdtime createtime createdon "
    "datecreated when updatedat updated",
    "valid_until": "validuntil",
    "expires": "expires expiresat expiry expirationdate",
    "stated_by": "statedby",
    "source": "source",
    "due": "due duedate deadline",
    "owner": "owner assignee",
}
_USUAL = {field: names.split() for field, names in _NAMES.items()}
_KNOWN = frozenset(name for names in _USUAL.values() for name in names)
# Two of these in one table are equally likely to be its text. The rest are only fallbacks.
_PLAINLY_TEXT = _USUAL["text"][1 : _USUAL["text"].index("note")]
_OWN_COLUMNS = {"identity": IDENTITY, "details": "details", "extra": "extra", "id": "id"}

FIELDS = tuple(_USUAL)
TIME_FIELDS = ("at", "valid_until", "expires", "due")


class Columns:
    def __init__(self, mapped: Mapping[str, str]) -> None:
        if not isinstance(mapped, Mapping):
            raise BadInput('columns must be a dictionary such as {"text": "Body"}.')
        self._mapped = {_field(field): str(column) for field, column in mapped.items()}
        self._wanted = {plain_name(column) for column in self._mapped.values()}
        self._unseen = dict(self._mapped)
        self.of = cache(self._match)

    def score(self, names: Sequence[str]) -> int:
        plain = set(map(plain_name, names))
        text = self._mapped.get("text")
        usual = [plain_name(text)] if text else _USUAL["text"]
        place = next((n for n, name in enumerate(usual) if name in plain), None)
        known = len(plain & (_KNOWN | self._wanted))
        if place is None:
            # It must still beat a row below it that happens to have a cell such as "fact".
            return -len(usual) * max(known - 1, 0)
        return len(usual) * known - place

    def refuse_unseen(self) -> None:
        for field, column in self._unseen.items():
            raise BadInput(f"The table has no column {column!r} for {field}. Check its spelling.")

    def _match(self, names: tuple[str, ...]) -> dict[str, str]:
        """For each field that these columns have, its column."""
        by_plain: dict[str, list[str]] = {}
        for name in names:
            by_plain.setdefault(plain_name(name), []).append(name)
        found = {}
        for field, column in self._mapped.items():
            if matching := [column] if column in names else by_plain.get(plain_name(column)):
                found[field] = matching[0]
                self._unseen.pop(field, None)
        taken = set(found.values())
        for field in (field for field in FIELDS if field not in self._mapped):
            usual = (name for alias in _USUAL[field] for name in by_plain.get(alias, ()))
            if candidates := [name for name in usual if name not in taken]:
                found[field] = candidates[0]
                if field == "text":
                    _refuse_two_texts(candidates)
        if "time" in by_plain and plain_name(found.get("at")) == "date":
            found["time"] = by_plain["time"][0]
        if IDENTITY in names:
            found |= {field: name for field, name in _OWN_COLUMNS.items() if name in names}
        return found


def _field(given: str) -> str:
    name = str(given).strip().lower().replace("-", "_")
    return limits.checked_choice("source_id" if name == "id" else name, "field", FIELDS)


def has_plain_text(names: Iterable[str]) -> bool:
    """A description or a value is in every settings file, and shows nothing."""
    return any(plain_name(name) in ("text", *_PLAINLY_TEXT) for name in names)


class TwoTexts(Exception):
    """No row is at fault, so the whole table is refused."""


def _refuse_two_texts(candidates: list[str]) -> None:
    first, second, *_ = [*map(plain_name, candidates), None]
    if first == second or (first in _PLAINLY_TEXT and second in _PLAINLY_TEXT):
        raise TwoTexts(*(name.strip() for name in candidates[:2]))
