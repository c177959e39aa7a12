"""What a forget did, and what is left to do. A receipt holds no memory text, and names nobody."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from memkernel.curation import copies
from memkernel.memory.access import Access
from memkernel.model.errors import NotFound
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Passage,
    Shown,
    View,
    counted,
    some_ids,
)
from memkernel.store import plans, receipts
from memkernel.store.driver import SpaceState

SIGNATURE = "memkernel receipt"

_FILES_DESCRIBED = 10
_NEVER_CHECKED = (
    "git history, disk snapshots and blocks below the file system",
    "what agents and model providers have already read",
    "other kernels, consoles, terminals, the clipboard, and tabs that have lost their server",
    "JupyterLab's search boxes and earlier answers to input(), until the page is reloaded",
    "files that were copied or moved, and your scripts and logs unless they are under paths=",
    "pictures, and rewordings that were not listed",
)
_BEYOND_SERVER = (
    "other people's spaces; the server's replicas, archived WAL and backups, "
    "and its log if that records statements"
)
_ABOUT_FILES = {
    "source": "It was imported from {}, which still holds it. Edit or delete that yourself.",
    "imported": "{} was imported from, and holds it. Edit or delete that yourself.",
    "file": "{} holds it, and is another program's. Edit or delete it yourself.",
    "history": "IPython's history holds it: {}. Forget it as a phrase, from a kernel.",
    "unticked": "{} has matches that were not ticked. Edit it, or forget again and tick them.",
    "changed": "{} changed after the preview, and was skipped. Forget it again, as a phrase.",
    "appeared": "{} came to hold it after the preview. Forget it again, as a phrase.",
    "missed": "{} holds it in a form that a forget cannot clean. Edit it yourself.",
    "open": "{} is open in a tab that could not be cleaned. Edit it there, and verify.",
    "locked": "{} could not be rewritten. Check permissions and free space, and forget it again.",
    "edited skill": "The skill {} was edited by hand, and is left. Delete it yourself.",
    "kept skill": "The skill {} mirrors a record that still holds it. Forget that record.",
    "locked skill": "The skill {} could not be deleted. Check its permissions, and delete it.",
    "code index": "The code index {} may hold it, and could not be deleted. Delete it yourself.",
}


@dataclass
class Outcome:
    """What the chain seals: ids, counts and our own words."""

    erased: list[str]
    redacted: list[str]
    relabelled: int
    # Records that came to hold the text after the preview, and those that held it and stay.
    late: list[str]
    copies: list[str]
    at: str = ""
    change: int = 0
    kept: list[str] = field(default_factory=list)
    unreviewed: int = 0
    queries: int = 0
    agents: int = 0
    # Entries of the register: exports that hold it, and other files with a key of _ABOUT_FILES.
    written: list[int] = field(default_factory=list)
    files: list[tuple[int, str]] = field(default_factory=list)
    server: bool = False
    # The other members who exported it, and the spaces with copies that are out of reach.
    members: list[str] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)
    # For each space where promoted copies were erased, its name and the code of its receipt.
    promoted: list[list[str]] = field(default_factory=list)
    notebooks: int = 0
    cleaned: int = 0
    # How many mirrored skills were deleted, and the entry and record of each that was not.
    skills: int = 0
    skills_left: list[tuple[int, str]] = field(default_factory=list)
    searched: int = 0
    unfinished: int = 0
    sources_left: int = 0
    kernel: dict[str, Any] = field(default_factory=dict)
    # This kernel's notebook is open where no extension reaches it.
    tab: bool = False
    tabs: int = 0
    histories: int = 0
    silent_windows: int = 0
    by_phrase: bool = True
    check_failed: bool = False
    # What the independent search found in the store, if it was made.
    verified: dict[str, Any] | None = None

    @classmethod
    def saved_as(cls, body: dict[str, Any]) -> "Outcome":
        """Until it is sealed, a plan's body also holds what is left to do."""
        return cls(**{own.name: body[own.name] for own in fields(cls) if own.name in body})


@dataclass(frozen=True, repr=False)
class Receipt(Shown):
    code: str
    at: str
    erased: list[str]
    redacted: list[str]
    relabelled: int
    # The reason for each record that was kept, by its id.
    kept: dict[str, str]
    reason: str | None
    agents: list[str]
    # True once the store's files hold nothing of what was erased.
    store_clean: bool
    checked: list[str]
    # Each known copy that is left, with what to do about it, and the files among those.
    remaining: list[str]
    files: list[str]
    unchecked: list[str]
    # The JSON that the chain holds, and its SHA-256. None while a stopped forget waits to finish.
    sealed: str | None
    hash: str | None
    _save: Callable[["Receipt", Any, bool], Any] = field(compare=False)

    @property
    def complete(self) -> bool:
        """True when no copy is known to remain anywhere."""
        return not self.remaining

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write it as JSON, which `verify` can check against the store's chain."""
        return Path(self._save(self, path, overwrite))

    def data(self) -> dict[str, Any]:
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        return {"complete": self.complete} | own

    def summary(self) -> str:
        done = [
            f"erased {counted(len(self.erased), 'record')}" if self.erased else "",
            f"cut sentences from {counted(len(self.redacted), 'record')}" if self.redacted else "",
            f"replaced labels of {counted(self.relabelled, 'record')}" if self.relabelled else "",
        ]
        return ", ".join(filter(None, done)) or "nothing to erase"

    def view(self) -> View:
        state = "complete" if self.complete else "incomplete"
        if self.store_clean and not self.complete:
            state = "store clean, incomplete elsewhere"
        reasons = {
            reason: [i for i, own in self.kept.items() if own == reason]
            for reason in self.kept.values()
        }
        facts = [
            *(("remains", step) for step in self.remaining),
            *(("kept", f"{some_ids(ids)}: {reason}") for reason, ids in reasons.items()),
            ("checked", "; ".join(self.checked)),
            ("not checked", "; ".join(self.unchecked)),
            ("already given to", ", ".join(self.agents)),
            ("reason", self.reason),
            ("hash", self.hash),
        ]
        rows: Cells = [[name, Passage(fact)] for name, fact in facts if fact]
        return View(f"Receipt {self.code} ({state}): {self.summary()}", ["", ""], rows)


class Receipts(Listing[Receipt]):
    frame_columns = (
        "code",
        "at",
        "complete",
        "store_clean",
        "erased",
        "redacted",
        "reason",
        "hash",
    )

    def _row(self, item: Receipt) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        rows: Cells = [
            [r.at[:10], Passage(r.view().headline, detail=r.reason or "")]
            for r in self[-ROWS_SHOWN:]
        ]
        return View(counted(len(self), "receipt"), ["", ""], rows, self._cut_note())


def read_receipt(access: Access, code: object, *, obstacle: str | None) -> Receipt:
    with access.store.read() as tx:
        plan = plans.load(tx, code)
        sealed, notes = (
            next(iter(receipts.chain(tx, plan.code)), None),
            receipts.notes(tx, plan.code),
        )
        if plan.action != "forget":
            raise NotFound(
                f"Plan {plan.code} is not a forget, so it has no receipt. Check the code."
            )
        if not plan.applied:
            raise NotFound(
                f"Plan {plan.code} has not been applied, so it has no receipt. Confirm it."
            )
        body = json.loads(sealed.body)["outcome"] if sealed else plan.body
        outcome = Outcome.saved_as(body)
        whys, state = dict(outcome.files), tx.state
        registered = copies.present(tx, found=True, among={*outcome.written, *whys})
    on_server = not access.store.driver.is_file
    found = list(_in_rows(outcome))
    in_store = [*_in_files(outcome, state, obstacle, on_server=on_server), *found]
    held = [
        c
        for c in registered
        if c.entry.id in outcome.written or whys.get(c.entry.id) in _ABOUT_FILES
    ]
    owners = {entry: f"of {id_} at " for entry, id_ in outcome.skills_left}
    about_files = [
        _ABOUT_FILES[whys[c.entry.id]].format(owners.get(c.entry.id, "") + c.listed)
        if c.entry.id in whys
        else c.advice(tx.zone)
        for c in held[:_FILES_DESCRIBED]
    ]
    if more := held[_FILES_DESCRIBED:]:
        about_files.append(f"So do {len(more):,} more, which are listed in .files.")
    reasons = {note.record: note.text for note in notes if note.kind == "keep"}
    unread = [c.listed for c in registered if whys.get(c.entry.id) == "unread"]
    return Receipt(
        code=plan.code,
        at=outcome.at,
        erased=outcome.erased,
        redacted=outcome.redacted,
        relabelled=outcome.relabelled,
        kept={id_: reasons.get(int(id_[1:]), "") for id_ in outcome.kept},
        reason=next((note.text for note in notes if note.kind == "reason"), None),
        agents=[note.text for note in notes if note.kind == "agent"],
        store_clean=not in_store,
        checked=[
            *_store_checked(outcome, rows=not found, files=not in_store, on_server=on_server),
            *_checked(outcome),
        ],
        remaining=[*in_store, *_elsewhere(outcome, sealed=bool(sealed)), *about_files],
        files=[str(copy.entry.path) for copy in held],
        unchecked=[*_unchecked(outcome, unread), *[_BEYOND_SERVER] * on_server, *_NEVER_CHECKED],
        sealed=sealed.body if sealed else None,
        hash=sealed.hash if sealed else None,
        _save=lambda receipt, path, overwrite: _save(access, receipt, path, overwrite),
    )


def _save(access: Access, receipt: Receipt, path: object, overwrite: bool) -> Path:
    from memkernel.curation.publishing import Contents, publish_file

    def write(file: Path) -> Contents:
        file.write_text(json.dumps({"format": SIGNATURE} | receipt.data(), indent=2), "utf-8")
        return Contents(0)

    return publish_file(access, copies.RECEIPT, path, write, overwrite=overwrite).path


def _in_files(
    outcome: Outcome, state: SpaceState, obstacle: str | None, *, on_server: bool
) -> Iterator[str]:
    if state.scrubbed >= outcome.change:
        return
    if not on_server:
        yield (
            f"The store's files are not clean yet ({obstacle or 'WAL busy'}). Recall no longer "
            "serves the text, and the files are cleaned the next time that the store is used."
        )
    elif state.vacuumed < outcome.change:
        yield (
            "No query returns it, but the server may still hold it in dead pages and in its "
            "write-ahead log (WAL). Ask the operator to run: memkernel team purge URL"
        )
    else:
        yield (
            "The server's tables were rewritten, but its write-ahead log (WAL) may still hold it. "
            "Ask the operator to run memkernel team purge as a superuser."
        )


def _in_rows(outcome: Outcome) -> Iterator[str]:
    if outcome.late:
        yield f"{some_ids(outcome.late)} came to hold it after the preview. Forget it again."
    found = outcome.verified or {}
    if found.get("records"):
        yield f"The check found another spelling in {some_ids(found['records'])}. Forget those."
    places = [
        *found.get("columns", ()),
        *(found.get("bytes") or ()),
        *["the index"] * bool(found.get("orphans")),
    ]
    if places:
        yield f"The check found it in {some_ids(places)}. Forget it again, then verify."


def _elsewhere(outcome: Outcome, *, sealed: bool) -> Iterator[str]:
    if kept := [id_ for id_ in outcome.copies if id_ in outcome.kept]:
        yield f"You kept it in {some_ids(kept)}."
    if left := [id_ for id_ in outcome.copies if id_ not in outcome.kept]:
        yield f"The text is also inside {some_ids(left)}. Forget it as a phrase."
    if others := (outcome.verified or {}).get("elsewhere"):
        yield f"Other spaces hold it too: {some_ids(others)}. Forget it there, with --space."
    if outcome.unreached:
        yield (
            f"It was promoted to {some_ids(outcome.unreached)}, where you can no longer edit. "
            "Ask an editor there to forget it."
        )
    if outcome.members:
        yield f"Files written by {some_ids(outcome.members)} may hold it. Ask them to delete those."
    if not sealed:
        yield (
            "Files outside the store have not been done. Ask for this receipt again where the "
            "forget ran, or anywhere after 15 minutes."
        )
    if outcome.check_failed:
        yield "The search for copies that are left did not finish. Run verify."
    kernel = outcome.kernel
    if kernel.get("declined") and kernel["held"]:
        yield "This kernel's history holds it. Forget it again, as a phrase."
    if kernel.get("as_code"):
        yield (
            f"It is a name in the code of {counted(kernel['as_code'], 'line')} of IPython's "
            "history. To remove those, run `ipython history clear` and restart the kernel."
        )
    if kernel.get("failed"):
        yield "Some of this kernel's memory could not be cleaned. Restart the kernel."
    if kernel.get("database") is False:
        yield "IPython's history database was locked. Forget it again, as a phrase."
    if outcome.tab:
        yield (
            "This notebook's tab may still show it, and would save it back. Delete those cells "
            "and outputs, save, and verify."
        )
    if outcome.silent_windows:
        yield (
            "A JupyterLab window did not answer, and its tabs could save it back. Close or reload "
            "that window, and verify."
        )
    if outcome.server:
        yield "It came from a server, which may still hold it. Run: %memory delete-upstream URL"


def _store_checked(outcome: Outcome, *, rows: bool, files: bool, on_server: bool) -> Iterator[str]:
    if on_server:
        if rows and outcome.verified:
            yield "the space's rows and index have nothing of what was erased"
        elif rows:
            yield "the space's rows were deleted"
        if files:
            yield "the server's tables were rewritten, and its write-ahead log overwritten"
    elif files and outcome.verified:
        yield "the store's tables, index and bytes have nothing of what was erased"
    elif files:
        yield "the store's files were rewritten without it"


def _checked(outcome: Outcome) -> Iterator[str]:
    for space, code in outcome.promoted:
        yield f"promoted copies in {space} (receipt {code})"
    if outcome.queries:
        yield f"the recall log ({outcome.queries:,} cleaned)"
    if "database" in outcome.kernel:
        yield "this kernel's history and results" + " (cleaned)" * outcome.kernel["held"]
    if outcome.histories:
        yield "IPython's history (cleaned)"
    if outcome.notebooks:
        cleaned = f" ({outcome.cleaned:,} cleaned)" if outcome.cleaned else ""
        yield counted(outcome.notebooks, "notebook") + cleaned
    if outcome.tabs:
        yield counted(outcome.tabs, "open tab")
    yield "exports, backups and reports"
    if outcome.skills:
        yield f"mirrored skills ({outcome.skills:,} deleted)"
    if outcome.searched:
        yield counted(outcome.searched, "other file")


def _unchecked(outcome: Outcome, unread: list[str]) -> Iterator[str]:
    if outcome.unreviewed:
        yield f"{counted(outcome.unreviewed, 'record')} that the plan listed for review"
    if unread:
        yield f"what could not be read ({some_ids(unread)})"
    if outcome.notebooks and not outcome.by_phrase:
        yield "a name that was printed or typed on its own (forget it as a phrase)"
    if outcome.sources_left:
        yield f"{counted(outcome.sources_left, 'large source file')}, which verify searches"
    if outcome.unfinished:
        yield "part of a folder that has too many files"
    if "frames" in outcome.kernel:
        frames = outcome.kernel["frames"]
        yield "your own variables" + (f", among them {counted(frames, 'DataFrame')}" * (frames > 0))
