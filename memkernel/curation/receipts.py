"""What a forget did, and what is left to do. A receipt holds no memory text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from memkernel.curation import copies
from memkernel.model.errors import NotFound
from memkernel.model.views import Shown, View, counted
from memkernel.store import plans
from memkernel.store.store import Store

_NAMED = 5
_FILES_DESCRIBED = 10
_UNCHECKED = (
    "Not checked: notebooks, git history, files that were copied or moved, "
    "and what agents have already read."
)


def some_ids(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else ""
    return ", ".join(ids[:_NAMED]) + more


@dataclass(frozen=True, repr=False)
class Receipt(Shown):
    code: str
    erased: list[str]
    redacted: list[str]
    relabelled: int
    agents: list[str]
    # True once the store's files hold nothing of what the plan was about.
    store_clean: bool
    # Each known copy that is left, with what to do about it.
    remaining: list[str]
    # The exports, backups and reports among those.
    files: list[str]

    @property
    def complete(self) -> bool:
        """True when no copy is known to remain anywhere."""
        return not self.remaining

    def data(self) -> dict[str, Any]:
        return asdict(self) | {"complete": self.complete}

    def view(self) -> View:
        done = [
            f"erased {counted(len(self.erased), 'record')}" if self.erased else "",
            f"cut sentences from {counted(len(self.redacted), 'record')}" if self.redacted else "",
            f"replaced labels of {counted(self.relabelled, 'record')}" if self.relabelled else "",
        ]
        state = "complete" if self.complete else "incomplete"
        if self.store_clean and not self.complete:
            state = "store clean, incomplete elsewhere"
        notes = ["What was erased left no trace in the store's files."] if self.store_clean else []
        notes += self.remaining
        if self.agents:
            notes.append(f"Already given to: {', '.join(self.agents)}.")
        headline = (
            f"Receipt {self.code} ({state}): {', '.join(filter(None, done)) or 'nothing to erase'}"
        )
        return View(headline, notes=[*notes, _UNCHECKED])


def read_receipt(
    store: Store, code: object, *, obstacle: str | None, files: Sequence[str] = ()
) -> Receipt:
    with store.read() as tx:
        plan = plans.load(tx, code)
        scrubbed = tx.state.scrubbed
        holding = [c for c in copies.present(tx) if c.entry.id in plan.body.get("written", ())]
    if plan.action != "forget":
        raise NotFound(f"Plan {plan.code} is not a forget, so it has no receipt. Check the code.")
    if not plan.applied:
        raise NotFound(f"Plan {plan.code} has not been applied, so it has no receipt. Confirm it.")
    body, remaining = plan.body, []
    if scrubbed < body["change"]:
        remaining.append(
            f"The store's files are not clean yet ({obstacle or 'WAL busy'}). Recall no longer "
            "serves the text, and the files are cleaned the next time that the store is used."
        )
    if body["late"]:
        remaining.append(
            f"{some_ids(body['late'])} came to hold the phrase after the preview. Forget it again."
        )
    store_clean = not remaining
    if body["staying"]:
        remaining.append(
            f"The text is also inside {some_ids(body['staying'])}. Forget it as a phrase."
        )
    if body["files"]:
        named = f": {some_ids(files)}" if files else ""
        remaining.append(
            f"It was imported from {counted(body['files'], 'file')} that memkernel does not "
            f"rewrite{named}. Edit or delete the source yourself."
        )
    remaining += [copy.advice(store.clock.zone) for copy in holding[:_FILES_DESCRIBED]]
    if more := holding[_FILES_DESCRIBED:]:
        remaining.append(f"So do {len(more):,} more, which are listed in .files.")
    return Receipt(
        files=[str(copy.entry.path) for copy in holding],
        code=plan.code,
        erased=body["erased"],
        redacted=body["redacted"],
        relabelled=body["relabelled"],
        agents=body["agents"],
        store_clean=store_clean,
        remaining=remaining + body["elsewhere"],
    )
