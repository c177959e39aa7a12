"""Which labelled questions would lose their evidence if a plan were applied."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from memkernel.curation.plans import Fate
from memkernel.evaluation.labels import Labels
from memkernel.evaluation.questions import Question
from memkernel.evaluation.running import load
from memkernel.memory.access import Access
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, excerpt

# How much of its evidence a question loses, worst first.
_LOSSES = ("all", "some", "none")


@dataclass(frozen=True)
class Loss:
    question: str
    loses: str
    # What happens to each record that is lost, and the id under which each merged one lives on.
    lost: dict[str, str]
    merged: dict[str, str]
    left: tuple[str, ...]


class Impact(Listing[Loss]):
    """The questions that lose evidence. Those whose evidence is only merged are in `relabel`."""

    frame_columns = ("question", "loses", "lost", "merged", "left")

    def __init__(self, losses: Iterable[Loss], asked: int, unchecked: int) -> None:
        ordered = sorted(losses, key=lambda loss: _LOSSES.index(loss.loses))
        super().__init__(loss for loss in ordered if loss.lost)
        self.relabel = {old: new for loss in ordered for old, new in loss.merged.items()}
        self._asked, self.unchecked = asked, unchecked

    def _row(self, item: Loss) -> dict[str, Any]:
        return asdict(item)

    def view(self) -> View:
        whole = sum(loss.loses == "all" for loss in self)
        asked = counted(self._asked, "question")
        headline = f"{len(self):,} of {asked} would lose evidence; {whole:,} would have none left"
        rows: Cells = []
        for loss in self[:ROWS_SHOWN]:
            detail = ", ".join(f"{id_} {fate}" for id_, fate in loss.lost.items())
            rows.append([loss.loses, Passage(excerpt(loss.question), detail=detail)])
        notes = self._cut_note()
        if self.relabel:
            merged = counted(len(self.relabel), "expected record")
            notes.append(f"Merged, and so living on under another id: {merged}. See .relabel.")
        if self.unchecked:
            labels = counted(self.unchecked, "label")
            notes.append(f"Not checked: {labels} naming no single record that recall serves.")
        return View(
            headline if self else f"None of {asked} would lose evidence",
            ["loses", "question"],
            rows,
            notes,
        )


def impact(access: Access, fates: Mapping[str, Fate], source: Any) -> Impact:
    questions = [question for haystack in load(access, source) for question in haystack.questions]
    labels, losses, unchecked = Labels(access, "record"), [], 0
    for question in questions:
        names = [n for n in question.expect if not labels.fault(replace(question, expect=(n,)))]
        unchecked += len(question.expect) - len(names)
        losses.append(_loss(access, question, labels.units(names, question), fates))
    return Impact(losses, len(questions), unchecked)


def _loss(
    access: Access, question: Question, ids: Iterable[str], fates: Mapping[str, Fate]
) -> Loss:
    scopes = access.filter({"scope": question.scope}).scopes
    lost, merged, left = {}, {}, []
    for id_ in ids:
        fate = fates.get(id_)
        if fate is None or (fate.scope and (not scopes or fate.scope in scopes)):
            left.append(id_)
        elif fate.heir:
            merged[id_] = fate.heir
        else:
            lost[id_] = fate.name
    loses = "none" if not lost else "some" if left or merged else "all"
    return Loss(question.text, loses, lost, merged, tuple(left))
