"""A file of labelled questions that grows: adding to it, labelling, and checking it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

from memkernel.evaluation import cases, questions
from memkernel.evaluation.labels import Labels
from memkernel.evaluation.questions import Question
from memkernel.evaluation.recalls import Recall
from memkernel.evaluation.running import Config, Recaller, retrieved
from memkernel.memory import guard
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import ID, Record, Records
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Passage,
    View,
    counted,
    one_line,
    printable,
)
from memkernel.search.hits import Hits
from memkernel.store import revisions

_POOLED = 5
_PROMPT = "The ids that answer it, or none (Enter skips, stop ends): "


class Faults(Listing[tuple[Question, str]]):
    frame_columns = ("question", "expect", "fault")

    def _row(self, item: tuple[Question, str]) -> dict[str, Any]:
        return {"question": item[0].text, "expect": item[0].expect, "fault": item[1]}

    def view(self) -> View:
        rows: Cells = [
            [" ".join(q.expect), Passage(q.text, detail=fault)] for q, fault in self[:ROWS_SHOWN]
        ]
        headline = f"{counted(len(self), 'question')} would not be scored"
        if not self:
            return View("Every question can be scored")
        notes = [*self._cut_note(), "Correct or delete those lines, and open the file again."]
        return View(headline, ["expects", "question"], rows, notes)


class Gold(Listing[Question]):
    """The file's questions. Those in `waiting` have no labels yet, and are in no file."""

    frame_columns = ("question", "expect", "forbid", "scope", "group", "known_at")

    def __init__(self, memory: Recaller, recall: Callable[..., Hits], given: object) -> None:
        self._memory, self._access, self._recall = memory, memory._access, recall
        self.path = cases.checked_file(given)
        super().__init__(
            questions.from_table(self.path, scored=False) if self.path.exists() else ()
        )
        self.waiting: list[Question] = []

    def add(self, asked: Any, *, group: str | None = None) -> "Gold":
        """Queue questions for `label`: texts, or logged recalls, which bring their scopes."""
        if hasattr(asked, "columns"):
            raise BadInput('Give the recalls themselves, or one column, such as frame["query"].')
        known = {question.text for question in (*self, *self.waiting)}
        for own in [asked] if isinstance(asked, Recall) else limits.one_or_many(asked):
            logged = isinstance(own, Recall)
            text = own.query if logged else limits.checked_text(own, "A question").strip()
            if text and text not in known:
                known.add(text)
                scope = tuple(own.scopes) or None if logged else None
                self.waiting.append(Question(text, scope=scope, group=group))
        return self

    def label(self, configs: Mapping[str, Any] | Iterable[Config] | None = None) -> "Gold":
        """Ask which of the hits that any of these settings finds answer each waiting question.

        Each answer is saved at once. The pool is in order of id, so no setting is favoured.
        """
        settings, waiting = _pooled_settings(configs), list(self.waiting)
        for number, question in enumerate(waiting, 1):
            if self._is_forgotten(question):
                self.waiting.remove(question)
                print(f"Question {number} holds something that was forgotten, and is dropped.\n")
                continue
            pool = {r.id: r for own in settings for r in self._found(own, question)}
            print(f"Question {number} of {len(waiting)}: {printable(one_line(question.text, 300))}")
            print(Records(sorted(pool.values(), key=attrgetter("number")), "{} to choose from"))
            if (answer := self._answered(question)) == "stop":
                break
            if answer:
                self.waiting.remove(question)
            print()
        return self

    def _found(self, config: Config, question: Question) -> Iterable[Record]:
        if isinstance(config, Mapping):
            return self._recall(question.text, _POOLED, **{**config, **question.filters})
        given = retrieved(getattr(config, "__name__", "?"), config, self._memory, question)
        ids = Labels(self._access, "record").units(given, question)[:_POOLED]
        with self._access.store.read() as tx:
            return revisions.latest(tx, [int(id_[1:]) for id_ in ids if ID.fullmatch(id_)]).values()

    def _is_forgotten(self, question: Question) -> bool:
        with self._access.store.read() as tx:
            return guard.holds_forgotten(tx, question.text)

    def _answered(self, question: Question) -> str:
        while (answer := input(_PROMPT).strip().lower()) not in ("", "stop"):
            labelled = replace(question, expect=questions.ids_in(answer))
            if fault := Labels(self._access, "record").fault(labelled):
                print(f"Not saved: an answer {fault}. Try again.")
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
        values = (item.text, item.expect, item.forbid, item.scope, item.group, item.known_at)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        rows: Cells = [[" ".join(q.expect) or "none", Passage(q.text)] for q in self[:ROWS_SHOWN]]
        waiting = [
            f"{counted(len(self.waiting), 'question')} still to label, with .label()."
        ] * bool(self.waiting)
        headline = f"{counted(len(self), 'labelled question')} in {self.path}"
        return View(headline, ["expects", "question"], rows, self._cut_note() + waiting)


def _pooled_settings(configs: object) -> list[Config]:
    if configs is None:
        return [{}, {"mode": "keyword"}]
    given = limits.one_or_many(configs.values() if isinstance(configs, Mapping) else configs)
    if not given or not all(
        callable(own) or (isinstance(own, Mapping) and "embedder" not in own) for own in given
    ):
        raise BadInput(
            "Labelling takes functions, and settings of recall with no embedder. "
            'Give configs such as {"default": {}, "recent": {"half_life": "30d"}}.'
        )
    return given
