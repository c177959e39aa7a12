"""The preview of a forget, and the curator's decisions on it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memkernel.curation.findings import ACTING, Findings, Item, Why
from memkernel.curation.notebooks.documents import PARTS, Match
from memkernel.curation.plans import Fate, Preview, Weigher
from memkernel.curation.receipts import Receipt
from memkernel.curation.suggesting import RECORDS_COMPARED
from memkernel.model.errors import BadInput
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Live,
    Passage,
    View,
    counted,
    excerpt,
    some_ids,
)

KERNEL = "kernel"

_EFFECTS = {
    "erase": "erase",
    "redact": "cut sentences",
    "relabel": "replace a label",
    "keep": "keep",
    "review": "to review",
}
_SUMMARIES = {
    "erase": "erase {}",
    "redact": "cut sentences from {}",
    "relabel": "replace a label of {}",
    "keep": "keep {}",
}
_OTHERS_SHOWN = 10


@dataclass(frozen=True)
class FileMatch:
    id: str
    path: Path
    match: Match

    @property
    def ticked(self) -> bool:
        return self.match.ticked

    @property
    def where(self) -> str:
        cell = "" if self.match.cell is None else f"cell {self.match.cell + 1} "
        return cell + PARTS[self.match.part]

    def passage(self) -> Passage:
        return Passage(excerpt(self.match.text) or self.where, detail=f"{self.path} · {self.where}")


def file_matches(found: Findings) -> list[FileMatch]:
    pairs = ((notebook.path, match) for notebook in found.notebooks for match in notebook.matches)
    return [FileMatch(f"n{number}", *pair) for number, pair in enumerate(pairs, 1)]


class FileMatches(Listing[FileMatch]):
    frame_columns = ("id", "ticked", "path", "where", "text")

    def _row(self, item: FileMatch) -> dict[str, Any]:
        values = (item.id, item.ticked, str(item.path), item.where, item.match.text)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        rows: Cells = list(map(_file_row, self[:ROWS_SHOWN]))
        return View(f"In notebooks: {len(self):,}", ["", "", ""], rows, self._cut_note())


class Suggestions(Listing[Item]):
    frame_columns = ("id", "action", "note", "reason", "text")

    def _row(self, item: Item) -> dict[str, Any]:
        return {name: getattr(item, name) for name in self.frame_columns}

    def view(self) -> View:
        rows: Cells = list(map(_item_row, self[:ROWS_SHOWN]))
        headline = f"{counted(len(self), 'record')} that the plan leaves"
        return View(headline, ["", "", ""], rows, self._cut_note())


def _item_row(item: Item) -> list[Any]:
    return [item.id, _EFFECTS[item.action], item.passage()]


def _file_row(item: FileMatch) -> list[Any]:
    return [item.id, "clean" if item.ticked else "unticked", item.passage()]


# Gives the code and the findings of a plan with this decision on these ids.
Decider = Callable[..., tuple[str, Findings]]


class Plan(Preview[Item, Receipt]):
    """What a forget would do. Nothing changes until it is applied."""

    frame_columns = ("id", "action", "text", "type", "status", "scope", "revision", "note")
    question = "Or erase for good now?"

    def __init__(
        self,
        found: Findings,
        code: str,
        apply: Callable[..., Receipt],
        weigh: Weigher,
        decide: Decider | None = None,
        *,
        memory: object = None,
        in_kernel: bool = False,
        cleans_histories: bool = False,
    ) -> None:
        super().__init__([], code, apply, weigh)
        self._erase, self._decide, self._in_kernel = apply, decide, in_kernel
        self._cleans_histories = cleans_histories
        self._memory = memory
        self._take(code, found)

    def _take(self, code: str, found: Findings) -> "Plan":
        self.code, self._found = code, found
        self._items = sorted(found.acting, key=lambda item: item.action == "relabel")
        self._whole = len(self._items)
        self.suggestions = Suggestions(i for i in found.items if i.action not in ACTING)
        self.files = FileMatches(file_matches(found))
        # The ids of the promoted copies that it reaches in other spaces.
        self.promoted = [copy.id for copy in found.promoted]
        return self.review() if found.hidden else self

    @property
    def spoken(self) -> list[str]:
        """The turns of a speaker who is being forgotten. They stay, unless you erase them."""
        return [item.id for item in self if item.why is Why.spoke and item.action != "erase"]

    def erase(self, *ids: object) -> "Plan":
        """Erase these records whole, or tick these matches in files. The plan gets a new code."""
        return self._decided("erase", ids)

    def redact(self, *ids: object, passage: str | None = None) -> "Plan":
        """Cut only the sentences that match, or those that hold `passage`, from these records."""
        return self._decided("redact", ids, passage=passage)

    def keep(self, *ids: object, reason: str | None = None) -> "Plan":
        """Leave these records as they are, for a `reason`, or untick these matches in files."""
        return self._decided("keep", ids, reason=reason)

    def refresh(self) -> "Plan":
        """Read its records and files again."""
        return self._decided(None, ())

    def review(self) -> "Plan":
        """This plan, shown as a widget in which each item can be decided."""
        self.live = Live("Forgetting", self._memory, {"plan": self}) if self._memory else None
        return self

    def apply(self, confirm: str | None = None, *, reason: str | None = None) -> Receipt:
        """Erase for good. With `confirm`, only if that is its code. The receipt gives `reason`."""
        self._apply = lambda code: self._erase(code, reason=reason)
        return super().apply(confirm)

    def _decided(self, action: str | None, ids: object, **details: str | None) -> "Plan":
        if self._decide is None:
            raise BadInput("This plan cannot be changed. Make one of your own with its ids.")
        return self._take(*self._decide(self.code, self._found.plain, action, ids, **details))

    def _fate(self, item: Item) -> Fate | None:
        return {"erase": Fate("erased"), "redact": Fate("cut")}.get(item.action)

    def _own_columns(self, item: Item) -> dict[str, Any]:
        return {"action": item.action, "text": item.text, "note": item.note}

    def data(self) -> dict[str, Any]:
        parts = {
            "items": super().data(),
            "suggestions": self.suggestions.data(),
            "files": self.files.data(),
        }
        if self._found.hidden:
            shown = ("id", "action", "note", "ticked", "where")
            parts = {
                n: [{c: row[c] for c in shown if c in row} for row in rows]
                for n, rows in parts.items()
            }
        return {
            "code": self.code,
            **parts,
            "queries": self._found.queries,
            "promoted": self.promoted,
        }

    def view(self) -> View:
        rows: Cells = list(self._rows_without_text() if self._found.hidden else self._rows())
        notes = [*([] if self._found.hidden else self._cut_note()), *self.remarks()]
        if self.suggestions or self.files:
            notes.append(
                f"Decide each with %forget --plan {self.code} and --erase, --redact or --keep ID, "
                "or --review."
            )
        command = f"%forget --confirm {self.code}"
        return self._previewed(self.summary(), rows, notes, "To erase for good, run:", command)

    def _rows(self) -> Iterator[list[Any]]:
        yield from map(_item_row, self[:ROWS_SHOWN])
        for copy in self._found.promoted[:ROWS_SHOWN]:
            yield [copy.id, *_item_row(copy.item)[1:]]
        yield from map(_item_row, self.suggestions[:_OTHERS_SHOWN])
        yield from map(_file_row, self.files[:_OTHERS_SHOWN])

    def _rows_without_text(self) -> Iterator[list[Any]]:
        groups: dict[str, list[str]] = {}
        for item in (*self, *self.suggestions):
            groups.setdefault(_EFFECTS[item.action], []).append(item.id)
        for match in self.files:
            groups.setdefault("clean" if match.ticked else "unticked", []).append(match.id)
        for effect, ids in groups.items():
            yield [f"{len(ids):,}", effect, Passage(some_ids(ids, ROWS_SHOWN))]

    def summary(self) -> str:
        actions = Counter(item.action for item in (*self, *self.suggestions))
        parts = [
            form.format(counted(actions[a], "record"))
            for a, form in _SUMMARIES.items()
            if actions[a]
        ]
        parts = parts or ["no record holds this phrase"]
        if self.promoted:
            parts.append(f"do the same to {counted(len(self.promoted), 'promoted record')}")
        if queries := self._found.queries:
            parts.append(f"erase the words of {counted(queries, 'logged recall')}")
        if skills := self._found.skills:
            parts.append(f"delete {counted(skills, 'mirrored skill')}")
        if cleaned := {match.path for match in self.files if match.ticked}:
            parts.append(f"clean {counted(len(cleaned), 'notebook')}")
        return ", ".join(parts)

    def remarks(self, *, commands: bool = True) -> list[str]:
        """Without `commands`, for a view whose buttons stand in for those."""
        found, remarks = self._found, []
        if self.spoken and commands:
            remarks.append(
                "Said by them, and kept under a pseudonym unless you erase them: "
                f"{some_ids(self.spoken)}."
            )
        if self.promoted:
            keep = f" To leave one, add --plan {self.code} --keep ID." * commands
            remarks.append(f"Promoted copies go too: {some_ids(self.promoted)}.{keep}")
        if found.unreached:
            remarks.append(f"Copies in {some_ids(found.unreached)} stay: you cannot edit there.")
        waiting = [item for item in self.suggestions if item.action == "review"]
        if elsewhere := [item.id for item in waiting if item.why is Why.other_scope]:
            remarks.append(f"In other scopes, and left alone: {some_ids(elsewhere)}.")
        if others := len(waiting) - len(elsewhere):
            remarks.append(
                f"To review, and left alone unless you say: {counted(others, 'record')}."
            )
        if len(self) > RECORDS_COMPARED and found.by != "scope":
            remarks.append(f"Rewordings were sought for the first {RECORDS_COMPARED:,} records.")
        if unticked := sum(not match.ticked for match in self.files):
            remarks.append(
                f"Unticked, being neither memkernel's lines nor its output: {unticked:,}."
            )
        cut = max(len(self.suggestions), len(self.files)) > _OTHERS_SHOWN
        if cut and commands and not found.hidden:
            remarks.append("All of these are in .suggestions and .files.")
        if self._in_kernel and found.cleans_kernel:
            remarks.append(
                f"This kernel's history and results will be cleaned (--keep {KERNEL} declines)."
            )
        elif self._cleans_histories and found.cleans_kernel:
            remarks.append("IPython's history of cells will be cleaned too.")
        if found.blocks:
            remarks.append(
                "The phrase will also be blocked: later atoms that hold it are refused, and later "
                "turns lose those sentences."
                + " To decline that, preview again with --no-block."
                * commands
            )
        return remarks
