"""Masking secrets in a record, and quarantining it if it tries to steer an agent."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import PERSON, Record
from memkernel.text.secrets import mask_secrets
from memkernel.text.steering import is_steering

_SHORT_FIELDS = ("title", "key", "why", "quote", "speaker", "session", "source", "scope", "file")
_SHOWN_TO_AGENTS = ("title", "key", "why", "quote", "speaker")
_DEEPEST_NESTING = 50


class Cleaner:
    """Cleans records that are about to be written. Labels repeat, so each is examined once."""

    def __init__(self) -> None:
        self._mask = cache(mask_secrets)
        self._steers = cache(is_steering)

    def clean(self, record: Record) -> bool:
        """Clean the record in place, and return whether a secret was masked."""
        cleaned: dict[str, Any] = {
            name: self._mask(value) for name in _SHORT_FIELDS if (value := getattr(record, name))
        }
        cleaned["text"] = mask_secrets(record.text)
        if record.source_id:
            cleaned["source_id"] = mask_secrets(record.source_id)
        if record.tags:
            cleaned["tags"] = tuple(map(self._mask, record.tags))
        if record.extra:
            record.extra = _as_json(record.extra, 0)
            cleaned["extra"] = self._mask_json(record.extra)
        masked = [name for name, value in cleaned.items() if value != getattr(record, name)]
        for name in masked:
            setattr(record, name, cleaned[name])
        if record.actor != PERSON and self._is_steering(record):
            record.status = "quarantined"
        return bool(masked)

    def _is_steering(self, record: Record) -> bool:
        labels = [*(getattr(record, name) for name in _SHOWN_TO_AGENTS), *record.tags]
        return is_steering(record.text) or any(map(self._steers, filter(None, labels)))

    def _mask_json(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {self._mask(key): self._mask_json(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._mask_json(item, name) for item in value]
        if not isinstance(value, str):
            return value
        # The name of a field can be all that marks its value as a secret.
        opening = f'{self._mask(name)}: "'
        masked = self._mask(f'{opening}{self._mask(value)}"')
        return masked.removeprefix(opening).removesuffix('"')


def _as_json(value: Any, depth: int) -> Any:
    if depth > _DEEPEST_NESTING:
        raise BadInput(f"An extra field is nested over {_DEEPEST_NESTING} levels deep. Flatten it.")
    if isinstance(value, Mapping):
        return {_as_json(str(key), depth): _as_json(v, depth + 1) for key, v in value.items()}
    if isinstance(value, list | tuple | set):
        return [_as_json(item, depth + 1) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    return limits.checked_text(text, "An extra field") if text.strip() else text
