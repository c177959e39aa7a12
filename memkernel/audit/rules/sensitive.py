"""Text that should not be in memory at all. Retiring leaves it on disk, so the remedy is forget."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from memkernel.audit.rules.spec import Flag, Rule
from memkernel.audit.survey import Survey
from memkernel.memory.redaction import strings_in
from memkernel.model.records import Record
from memkernel.text.personal import personal_details
from memkernel.text.secrets import secrets_in
from memkernel.text.steering import suspicion


def _written(record: Record, *, extra: bool) -> list[str]:
    parts = [record.text, record.why, record.quote, record.key, *record.tags]
    if record.type != "turn":
        parts.append(record.title)
    if record.details:
        parts += strings_in(record.details)
    if extra and record.extra:
        parts += strings_in(record.extra)
    return list(filter(None, parts))


def _holding(
    records: Iterable[Record], detect: Callable[[str], list[str]], *, extra: bool = False
) -> Iterator[tuple[Record, list[str]]]:
    detect = cache(detect)
    for record in records:
        if found := {kind for part in _written(record, extra=extra) for kind in detect(part)}:
            yield record, sorted(found)


def _place(record: Record) -> str:
    if record.file:
        return f"{record.file}, line {record.line}" if record.line else record.file
    return " ".join(filter(None, [record.source, record.session, record.source_id]))


def _secrets(survey: Survey) -> Iterator[Flag]:
    for record, labels in _holding(survey.records, secrets_in, extra=True):
        origin = record.file or record.source or "wherever it was typed"
        evidence = f"{', '.join(labels)}, masked here. Rotate it, and remove it from {origin}"
        yield Flag(record, evidence, _place(record))


def _personal_data(survey: Survey) -> Iterator[Flag]:
    for record, kinds in _holding(survey.records, personal_details):
        yield Flag(record, f"holds {' and '.join(kinds)}")


def _instructions(survey: Survey) -> Iterator[Flag]:
    held = [record for record in survey.records if record.status == "quarantined"]
    found = _holding([*survey.live, *held], lambda text: list(filter(None, [suspicion(text)])))
    for record, (reason, *_) in found:
        reach = "it is in quarantine" if record.status == "quarantined" else "agents can recall it"
        yield Flag(record, f"{reason}; {reach}", _place(record))


RULES = (
    Rule(
        "secrets",
        "high",
        "forget",
        "Rotate each credential: its source still has it. Then forget or dismiss the record.",
        _secrets,
    ),
    Rule(
        "instruction-like",
        "high",
        "retire",
        "Retire them, and find out how their source came to hold them.",
        _instructions,
    ),
    Rule("personal data", "medium", "forget", "Forget what you may not keep.", _personal_data),
)
