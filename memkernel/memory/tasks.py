"""The name of a task, which tags what an agent writes and orders what it recalls."""

from collections.abc import Iterable
from typing import Any

from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from memkernel.search.hits import Hit, Hits
from memkernel.text.folding import fold

_TASK_CHARACTERS = 200


def task_tag(task: object) -> str:
    name = limits.checked_text(task, "task", _TASK_CHARACTERS).strip()
    if "," in name:
        raise BadInput("A task's name has no commas. Remove them.")
    return f"task:{name}"


def with_task(tags: object, task: object) -> tuple[str, ...]:
    own = limits.checked_tags(tags)
    return own if task is None else limits.checked_tags((*own, task_tag(task)))


def in_task(record: Record, task: str) -> bool:
    return fold(task_tag(task)) in map(fold, record.tags)


class TaskHits(Hits):
    """The task's own hits, then those from outside it, whose ids are in `wider`."""

    frame_columns = (*Hits.frame_columns, "wider")

    def __init__(self, hits: Iterable[Hit], task: str, of: Hits) -> None:
        hits = list(hits)
        for rank, hit in enumerate(hits, 1):
            hit.rank = rank
        self.wider = [hit.id for hit in hits if not in_task(hit, task)]
        notes = [f"From outside the task: {', '.join(self.wider)}."] if self.wider else []
        super().__init__(hits, searched=of.searched, mode=of.mode, notes=[*notes, *of.notes])

    def _row(self, item: Hit) -> dict[str, Any]:
        return item.data() | {"wider": item.id in self.wider}
