"""LoCoMo and LongMemEval files, which bring their own conversations."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memkernel.evaluation.questions import Question
from memkernel.formats import locomo, longmemeval
from memkernel.formats.reading import Reading
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

_EVIDENCE = re.compile(r"D\d+:\d+")
# Category 5 is adversarial: its evidence is what must not be taken for the answer.
_ANSWERABLE = ("1", "2", "3", "4")
_CAPTURED = ("text", "speaker", "session", "at", "source_id")


@dataclass
class Haystack:
    """Turns for a store of their own, and the questions asked of it."""

    turns: list[dict[str, Any]]
    questions: list[Question]
    asked_at: datetime | None = None
    unlabelled: int = 0


def haystacks(path: Path, document: Any, reading: Reading) -> list[Haystack] | None:
    """None if the document is neither benchmark."""
    items = document if isinstance(document, list) else [document]
    keys = items[0].keys() if items and isinstance(items[0], dict) else set()
    try:
        if {"qa", "conversation"} <= keys:
            return [_locomo(sample, path, reading) for sample in locomo.samples_in(document, path)]
        if "haystack_sessions" in keys:
            return [_longmemeval(item, path, reading) for item in items]
    except BadInput:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        lacks = (
            f"lacks {error}" if isinstance(error, KeyError) else "has a field of the wrong shape"
        )
        raise BadInput(f"An item of {path} {lacks}. Get a fresh copy of the benchmark.") from None
    return None


def _turns(records: list[Record]) -> list[dict[str, Any]]:
    return [{name: getattr(record, name) for name in _CAPTURED} for record in records]


def _locomo(sample: dict[str, Any], path: Path, reading: Reading) -> Haystack:
    records = [r for r in locomo.read_sample(sample, path, reading) if isinstance(r, Record)]
    haystack = Haystack(_turns(records), [])
    known = {record.source_id for record in records}
    for qa in sample["qa"]:
        evidence = [id_ for id_ in _EVIDENCE.findall(str(qa.get("evidence"))) if id_ in known]
        if evidence and str(qa.get("category")) in _ANSWERABLE:
            group = f"category {qa['category']}"
            expect = tuple(dict.fromkeys(evidence))
            haystack.questions.append(Question(qa["question"], expect, group=group))
        else:
            haystack.unlabelled += 1
    return haystack


def _longmemeval(item: dict[str, Any], path: Path, reading: Reading) -> Haystack:
    records = [r for r in longmemeval.turns(item, path, reading) if isinstance(r, Record)]
    expect = tuple(r.source_id or "" for r in records if r.extra.get("has_answer"))
    asked = item.get("question_date")
    haystack = Haystack(_turns(records), [], longmemeval.when(asked, reading) if asked else None)
    abstains = str(item.get("question_id")).endswith("_abs")
    if expect or abstains:
        group = item.get("question_type")
        haystack.questions.append(
            Question(item["question"], () if abstains else expect, group=group)
        )
    else:
        haystack.unlabelled = 1
    return haystack
