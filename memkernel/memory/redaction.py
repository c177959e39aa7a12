"""What is left of a record once a phrase is taken out of it.

Forgetting and tombstones share this, so a turn that is imported again is cut the same way.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from memkernel.model.paths import page_path
from memkernel.model.records import CODED_DETAILS, Record
from memkernel.model.scopes import BOUND_PREFIXES, GLOBAL
from memkernel.store.tombstones import Key
from memkernel.text.phrases import Matcher

PROSE = ("title", "key", "why", "quote")
LABELS = ("speaker", "session", "source", "source_id", "file")


def strings_in(value: Any) -> Iterator[str]:
    """Every key and value of a JSON-like structure, as text."""
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def pseudonym(key: Key, label: str) -> str:
    """A stand-in that keeps records of one speaker, session or scope together."""
    return f"~{key.digest('label', label).hex()[:10]}"


def scope_pseudonym(key: Key, scope: str) -> str:
    return _scope_prefix(scope) + pseudonym(key, scope)


def _scope_prefix(scope: str) -> str:
    return next((prefix for prefix in BOUND_PREFIXES if scope.startswith(prefix)), "")


class Redactor:
    def __init__(self, matcher: Matcher, key: Key) -> None:
        self.matcher = matcher
        self._key = key
        self.split = cache(matcher.split)
        self._labels: dict[str, bool] = {}

    def __call__(self, record: Record) -> Record | None:
        """The record itself if it lacks the phrase, a cut copy, or None if it must go whole."""
        changes = self._cut_content(record)
        if changes and (record.type in ("atom", "commitment") or changes.get("text") == ""):
            return None
        return self._changed(record, changes)

    def cut(self, record: Record) -> Record:
        """The record without the phrase, even if that leaves no text."""
        return self._changed(record, self._cut_content(record))

    def _changed(self, record: Record, changes: dict[str, Any]) -> Record:
        if "text" in changes:
            changes["redacted"] = True
        changes |= self._rename_labels(record)
        return replace(record, **changes) if changes else record

    def _cut_content(self, record: Record) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        remaining, removed = self.split(record.text)
        if removed:
            changes["text"] = remaining
        for name in PROSE:
            if (value := getattr(record, name)) and self._holds(value):
                changes[name] = self.matcher.split(value)[0] or None
        # A path spells a name as the title does not: O'Brien is people/obrien.
        if "title" in changes and record.type == "page" and _is_named_after(record):
            changes["key"] = None
        if any(map(self._holds, record.tags)):
            changes["tags"] = tuple(tag for tag in record.tags if not self._holds(tag))
        if record.extra and len(kept := _without(record.extra, self._holds)) < len(record.extra):
            changes["extra"] = kept
        if record.details and (kept := self._cut_details(record.details)) != record.details:
            changes["details"] = kept
        return changes

    def _cut_details(self, details: Mapping[str, Any]) -> dict[str, Any]:
        kept = {}
        for name, value in details.items():
            if name in CODED_DETAILS:
                kept[name] = value
            elif isinstance(value, list):
                kept[name] = [item for item in value if not any(map(self._holds, strings_in(item)))]
            elif not any(map(self._holds, strings_in(value))):
                kept[name] = value
        return kept

    def _rename_labels(self, record: Record) -> dict[str, Any]:
        changes: dict[str, Any] = {
            name: pseudonym(self._key, label)
            for name in LABELS
            if (label := getattr(record, name)) and self._holds(label)
        }
        name = record.scope.removeprefix(_scope_prefix(record.scope))
        if record.scope != GLOBAL and self._holds(name):
            changes["scope"] = scope_pseudonym(self._key, record.scope)
        return changes

    def _holds(self, label: str) -> bool:
        if label not in self._labels:
            self._labels[label] = self.matcher.found_in(label)
        return self._labels[label]


def _is_named_after(page: Record) -> bool:
    return (page.key or "").endswith(page_path(page.title or ""))


def _without(extra: Mapping[str, Any], holds: Callable[[str], bool]) -> dict[str, Any]:
    return {name: v for name, v in extra.items() if not any(map(holds, strings_in([name, v])))}
