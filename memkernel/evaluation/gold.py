"""A file of labelled questions that grows: adding to it, labelling, and checking it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from memkernel.evaluation import cases, questions
from memkernel.evaluation.labels import Labels
from memkernel.evaluation.questions import Question
from memkernel.evaluation.recalls import Recall
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.records import Record, Records
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, one_line
from memkernel.search.hits import Hits

_POOLED = 5
_PROMPT = "Which ids answer it? (none: no record does; Enter: skip; stop) "


class Faults(Listing[tuple[Question, str]]):
    frame_columns = ("question", "expect", "fault")

    def _row(self, item: tuple[Question, str]) -> dict[str, Any]:
        return {"question": item[0].text, "expect": item[0].expect, "fault": item[1]}

    def view(self) -> View:
        rows: Cells = [[Passage(q.text, detail=fault)] for q, fault in self[:ROWS_SHOWN]]
        headline = f"{counted(len(self), 'question')} would not be scored"
        return View(headline if self else "Every question can be scored", [""], rows)


class Gold(Listing[Question]):
    """The file's questions. Those in `waiting` have no labels yet, and are in no file."""

    frame_columns = ("question", "expect", "forbid", "scope", "group")

    def __init__(self, access: Access, recall: Callable[..., Hits], given: object) -> None:
        self._access, self._recall, self.path = access, recall, cases.checked_file(given)
        super().__init__(
            questions.from_table(self.path, scored=False) if self.path.exists() else ()
        )
        self.waiting: list[Question] = []

    def add(self, asked: Any, *, group: str | None = None) -> "Gold":
        """Queue questions for `label`: texts, or logged recalls, which bring their scopes."""
        known = {question.text for question in (*self, *self.waiting)}
        for own in [asked] if isinstance(asked, Recall) else limits.one_or_many(asked):
            logged = isinstance(own, Recall)
            text = own.query if logged else limits.checked_text(own, "A question").strip()
            if text and text not in known:
                known.add(text)
                scope = tuple(own.scopes) or None if logged else None
                self.waiting.append(Question(text, scope=scope, group=group))
        return self

    def label(self, configs: Sequence[Mapping[str, Any]] = ({}, {"mode": "keyword"})) -> "Gold":
        """Ask which of the hits that any of these settings finds answer each waiting question.

        Each answer is saved at once. The pool is in order of id, so no setting is favoured.
        """
        for question in list(self.waiting):
            scope = {"scope": question.scope} if question.scope else {}
            found = (self._recall(question.text, _POOLED, **config, **scope) for config in configs)
            pool = {hit.id: hit for rank in zip_longest(*found) for hit in rank if hit}
            print(f"\n{one_line(question.text, 300)}")
            print(Records(sorted(pool.values(), key=_number), "{} to choose from"))
            if (answer := self._answered(question)) == "stop":
                break
            if answer:
                self.waiting.remove(question)
        return self

    def _answered(self, question: Question) -> str:
        while (answer := input(_PROMPT).strip().lower()) not in ("", "stop"):
            labelled = replace(question, expect=questions.ids_in(answer))
            if fault := Labels(self._access, "record").fault(labelled):
                print(f"That would be {fault}. Try again.")
                continue
            with self._access.write() as tx:
                cases.append(tx, self.path, labelled)
            self._items.append(labelled)
            break
        return answer

    def check(self) -> Faults:
        """The questions whose expected records have been superseded, retired or forgotten."""
        labels = Labels(self._access, "record")
        return Faults((q, fault) for q in self if (fault := labels.fault(q)))

    def _row(self, item: Question) -> dict[str, Any]:
        values = (item.text, item.expect, item.forbid, item.scope, item.group)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        rows: Cells = [[Passage(q.text), " ".join(q.expect) or "none"] for q in self[:ROWS_SHOWN]]
        waiting = [f"{counted(len(self.waiting), 'question')} to label."] * bool(self.waiting)
        headline = f"{counted(len(self), 'labelled question')} in {self.path}"
        return View(headline, ["question", "expects"], rows, [*self._cut_note(), *waiting])


def _number(record: Record) -> int:
    return record.number
