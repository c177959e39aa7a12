"""Sizes past which input is refused, and the checks that refuse it."""

from collections.abc import Collection, Iterable
from typing import Any

from memkernel.model.errors import BadInput

TEXT_CHARACTERS = 4_000_000
LABEL_CHARACTERS = 2_000
QUERY_CHARACTERS = 100_000
BRIEF_BYTES = 8_192
RECALL_LOG_DAYS = 30
LONGEST_RECALL_LOG_DAYS = 3_650
TAGS = 200
TURNS_PER_CAPTURE = 1_000_000
JSON_BYTES = 512 * 2**20
LINE_BYTES = 128 * 2**20


def checked_text(value: object, name: str, limit: int = TEXT_CHARACTERS) -> str:
    """Non-empty text that can be stored."""
    if not isinstance(value, str):
        raise BadInput(f"{name} must be text, not {type(value).__name__}.")
    if not value or value.isspace():
        raise BadInput(f"{name} is empty. Give some text.")
    if len(value) > limit:
        raise BadInput(f"{name} has {len(value):,} characters; the limit is {limit:,}. Split it.")
    return storable(value)


def storable(value: str) -> str:
    """No database holds a lone surrogate, and PostgreSQL holds no NUL."""
    if not value.isascii():
        value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value.replace("\0", "\ufffd")


def optional_text(value: object, name: str, limit: int = LABEL_CHARACTERS) -> str | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    return checked_text(value, name, limit).strip()


def checked_choice(value: object, name: str, choices: Collection[str]) -> str:
    choice = value.strip().lower() if isinstance(value, str) else None
    if choice is None or choice not in choices:
        raise BadInput(f"Unknown {name} {value!r}. Use one of: {', '.join(choices)}.")
    return choice


def refuse_unknown(given: Iterable[str], name: str, known: Collection[str]) -> None:
    if unknown := sorted(set(given).difference(known)):
        raise BadInput(f"Unknown {name} {unknown[0]!r}. Use one of: {', '.join(known)}.")


def checked_count(value: Any, name: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 1:
        raise BadInput(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def one_or_many(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def frame_rows(table: Any) -> Any:
    """A DataFrame as dictionaries, with None for its gaps. Anything else is returned as it is."""
    if not hasattr(table, "columns"):
        return table
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    # A gap turns a column of whole numbers into floats, and the id 1 into 1.0.
    return [
        {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in row.items()}
        for row in rows
    ]


def checked_tags(value: object) -> tuple[str, ...]:
    """Tags from a list, or from one string with commas between them."""
    if value is None:
        return ()
    given = value.split(",") if isinstance(value, str) else one_or_many(value)
    if len(given) > TAGS:
        raise BadInput(f"{len(given):,} tags were given; the limit is {TAGS}.")
    return tuple(dict.fromkeys(filter(None, (optional_text(tag, "A tag") for tag in given))))
