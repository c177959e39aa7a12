"""Keeping a logged recall as a labelled question."""

import csv
import io
import json
from pathlib import Path

from memkernel.curation.publishing import checked_path, replace_text, writing_to
from memkernel.evaluation.questions import SCOPE_SEPARATOR, Question, column_named
from memkernel.memory import guard, register
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import checked_ids
from memkernel.model.views import Message
from memkernel.store import recall_log, revisions
from memkernel.store.recall_log import Entry
from memkernel.store.store import Transaction
from memkernel.text.formulas import defused
from memkernel.text.phrases import Matcher

_SUFFIXES = (".csv", ".tsv", ".jsonl")
_LARGEST_BYTES = 64 * 2**20


def checked_file(given: object) -> Path:
    path = checked_path(given)
    if path.suffix.lower() not in _SUFFIXES:
        raise BadInput(f"Cases go in a file that ends in one of: {', '.join(_SUFFIXES)}.")
    return path


def save(
    access: Access, entry: Entry, given: object, expect: object, forbid: object, group: object
) -> Message:
    path = checked_file(given)
    if not (entry.query and entry.labels):
        raise BadInput(f"The query of r{entry.number} was not kept, so it makes no case.")
    right, wrong = ([] if ids is None else checked_ids(ids) for ids in (expect, forbid))
    if not (right or wrong) or not set(right).isdisjoint(wrong):
        raise BadInput("A case needs ids to expect or to forbid, and none in both. Give those.")
    scopes, label = tuple(entry.labels["scope"]), limits.optional_text(group, "group")
    with access.write() as tx:
        revisions.require(tx, [*right, *wrong])
        if recall_log.select(tx, now=tx.now, numbers=[entry.number]) != [entry]:
            raise Stale(f"A forget has just reached r{entry.number}. Nothing was written.")
        added = append(tx, path, Question(entry.query, tuple(right), tuple(wrong), scopes, label))
    return Message(f"{'Added the case to' if added else 'The case is already in'} {path}.")


def append(tx: Transaction, path: Path, question: Question) -> bool:
    """Under the lock, no forget can come between the check and the file's place on the register."""
    guard.refuse_forgotten(tx, question.text, "question")
    case = {
        "question": question.text,
        "expect": " ".join(question.expect),
        "forbid": " ".join(question.forbid),
        "scope": SCOPE_SEPARATOR.join(limits.one_or_many(question.scope or ())),
        "group": question.group or "",
    }
    with writing_to(path):
        old = _read(path)
        is_lines = path.suffix.lower() == ".jsonl"
        new = _with_line(old, case) if is_lines else _with_row(path, old, case)
        register.places(tx, [path], Matcher.of())
        if new != old:
            replace_text(path, new)
    return new != old


def _read(path: Path) -> str:
    if not path.exists():
        return ""
    if not path.is_file() or path.stat().st_size > _LARGEST_BYTES:
        raise BadInput(f"{path} is not a file of up to {_LARGEST_BYTES >> 20} MB. Choose another.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _with_line(text: str, case: dict[str, str]) -> str:
    line = json.dumps({n: v for n, v in case.items() if v or n == "expect"}, ensure_ascii=False)
    if line in text.split("\n"):
        return text
    return "".join([text, "\n" if text and not text.endswith("\n") else "", line, "\n"])


def _with_row(path: Path, text: str, case: dict[str, str]) -> str:
    """The table keeps its own delimiter, column names and order, and gains those that it lacks."""
    body = text.removeprefix("\ufeff")
    tab = path.suffix.lower() == ".tsv"
    for delimiter in "\t,;" if tab else ",;\t":
        try:
            rows = list(csv.reader(io.StringIO(body, newline=""), delimiter=delimiter))
        except csv.Error:
            continue
        rows = rows if body.strip() else [list(case)]
        if {"question", "expect"} <= set(map(column_named, rows[0])):
            break
    else:
        raise BadInput(
            f"The first line of {path} does not name the columns question and expect. "
            "Nothing was written. Put them there, or choose another file."
        )
    header = rows[0]
    header += [name for name in case if case[name] and name not in map(column_named, header)]
    row = [defused(case.get(column_named(name) or "", "")) for name in header]
    if row in rows:
        return text
    written = io.StringIO()
    ending = "\r\n" if "\r\n" in body else "\n"
    csv.writer(written, delimiter=delimiter, lineterminator=ending).writerows(
        own and own + [""] * (len(header) - len(own)) for own in (*rows, row)
    )
    return text[: len(text) - len(body)] + written.getvalue()
