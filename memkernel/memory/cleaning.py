"""Masking secrets in a record, and quarantining it if it tries to steer an agent."""

from collections.abc import Mapping
from functools import cache
from math import isfinite
from operator import attrgetter
from typing import Any

from memkernel.memory.redaction import strings_in
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import PERSON, Record
from memkernel.text.secrets import mask_secrets
from memkernel.text.steering import is_steering

_LABELS = ("title", "key", "why", "quote", "speaker", "session", "source", "scope", "file")
_SHOWN_TO_AGENTS = ("title", "key", "why", "quote", "speaker")
_DEEPEST_NESTING = 50
_IN_A_UUID = "0123456789abcdef-"

_labels_of = attrgetter(*_LABELS, "tags")


class Cleaner:
    """Cleans records that are about to be written. Each label is examined once."""

    def __init__(self) -> None:
        self._mask = cache(mask_secrets)
        self._steers = cache(is_steering)
        self._extras: dict[object, tuple[Any, Any]] = {}
        self._labels: dict[tuple[Any, ...], tuple[dict[str, Any], bool]] = {}

    def clean(self, record: Record) -> bool:
        """Clean the record in place, and return whether a secret was masked."""
        if record.type == "turn" and record.title and self._steers(record.title):
            # It is the whole session's title, and no reason to hide what was said.
            record.title = None
        if (labels := _labels_of(record)) not in self._labels:
            self._labels[labels] = self._clean_labels(record)
        masked, steers = self._labels[labels]
        cleaned: dict[str, Any] = {"text": mask_secrets(record.text)}
        steers = steers or is_steering(record.text)
        if record.source_id and record.source_id.strip(_IN_A_UUID):
            cleaned["source_id"] = mask_secrets(record.source_id)
        if record.extra:
            record.extra, cleaned["extra"] = self._clean_extra(record.extra)
        if record.details:
            record.details = _as_json(record.details, 0)
            cleaned["details"] = self._mask_json(record.details)
            steers = steers or any(map(self._steers, strings_in(record.details)))
        masked = masked | _differences(record, cleaned)
        for name, value in masked.items():
            setattr(record, name, value)
        if steers and record.actor != PERSON:
            record.status = "quarantined"
        return bool(masked)

    def _clean_extra(self, extra: Mapping[str, Any]) -> tuple[Any, Any]:
        """The fields as JSON, before and after masking."""
        # The turns of a session mostly have the same few strings.
        flat = tuple(extra.items()) if all(type(v) is str for v in extra.values()) else None
        if flat is None or flat not in self._extras:
            plain = _as_json(extra, 0)
            self._extras[flat] = plain, self._mask_json(plain)
        return self._extras[flat]

    def _clean_labels(self, record: Record) -> tuple[dict[str, Any], bool]:
        cleaned: dict[str, Any] = {
            name: self._mask(value) for name in _LABELS if (value := getattr(record, name))
        }
        cleaned["tags"] = tuple(map(self._mask, record.tags))
        shown = [*(getattr(record, name) for name in _SHOWN_TO_AGENTS), *record.tags]
        return _differences(record, cleaned), any(map(self._steers, filter(None, shown)))

    def _mask_json(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {self._mask(key): self._mask_json(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._mask_json(item, name) for item in value]
        if isinstance(value, int) and not isinstance(value, bool):
            masked = self._mask_json(str(value), name)
            return value if masked == str(value) else masked
        if not isinstance(value, str):
            return value
        # The name of a field can be all that marks its value as a secret.
        opening = f'{self._mask(name)}: "'
        masked = self._mask(f'{opening}{self._mask(value)}"')
        return masked.removeprefix(opening).removesuffix('"')


def _differences(record: Record, values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != getattr(record, name)}


def _as_json(value: Any, depth: int) -> Any:
    if depth > _DEEPEST_NESTING and isinstance(value, Mapping | list | tuple | set):
        raise BadInput(f"An extra field is nested over {_DEEPEST_NESTING} levels deep. Flatten it.")
    if isinstance(value, Mapping):
        return {_as_json(str(key), depth): _as_json(v, depth + 1) for key, v in value.items()}
    if isinstance(value, list | tuple | set):
        return [_as_json(item, depth + 1) for item in value]
    # JSON has no NaN, and NaN would differ from itself at the next import.
    if value is None or isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
        return value
    text = str(value)
    return limits.checked_text(text, "An extra field") if text.strip() else text
