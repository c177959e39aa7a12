"""A forget from its confirmation to its receipt.

One transaction erases the records and notes what is left to do. Each later step can be done again,
so whichever process next opens the store finishes a forget that was stopped.
"""

import json
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from memkernel.code import cache
from memkernel.curation import copies, elsewhere, findings, hosts, originals, owners, scanning
from memkernel.curation.erasure import Erasure
from memkernel.curation.findings import Findings
from memkernel.curation.notebooks import folders, history, tab_cleaning, tabs
from memkernel.curation.plans import stale
from memkernel.curation.previewing import checked_reason
from memkernel.curation.receipts import Outcome, Receipt, read_receipt
from memkernel.curation.sharing import forgetting as promoted
from memkernel.curation.skills.erasing import SkillErasure
from memkernel.curation.traces import Traces, all_words
from memkernel.memory import guard, register
from memkernel.memory.access import Access
from memkernel.model import disk
from memkernel.model.errors import NotFound, StoreError, after
from memkernel.store import (
    plans,
    promotions,
    receipts,
    revisions,
    spaces,
    standing,
    tombstones,
    written,
)
from memkernel.store.receipts import Note
from memkernel.store.store import Transaction
from memkernel.text.phrases import Matcher

# How long a forget waits for readers before it reports that the files are not clean yet.
_READER_WAIT_SECONDS = 2.0

# For each file that is left with a copy, or that could not be checked, the key of the reason.
Left = dict[Path, str]


class _Ready:
    """The work on a plan's texts, which for long ones would outlast other writers' patience."""

    def __init__(self, tx: Transaction, code: object, plain: Sequence[str]) -> None:
        self._state = tx.state
        self.code, self.found = findings.load(tx, code, plain)
        self.traces = Traces(tx, self.found)
        self.erasure = Erasure(tx, self.found, self.code)
        self.kernel = None if self.found.store_only else hosts.host()
        if self.kernel:
            _ = self.traces.sought

    def still_holds(self, tx: Transaction) -> bool:
        plans.claim(tx, self.code)
        changed = {change.record for change in tx.changes_since(self._state.last_change)}
        planned = (item.record.number for item in self.found.items)
        return tx.state.epoch == self._state.epoch and changed.isdisjoint(planned)


class _Progress:
    # What an error must say has been committed.
    done = ""


def apply(
    access: Access, code: object, *, reason: str | None = None, plain: Sequence[str] = ()
) -> Receipt:
    """`plain` is the plan's phrases, if they are at hand. Hashes are slower to search for."""
    progress = _Progress()
    try:
        with owners.working_on(str(code).strip().lower()):
            return _apply(access, code, reason, plain, progress)
    except StoreError as error:
        raise after(error, progress.done) if progress.done else error from None


def _apply(
    access: Access, code: object, reason: str | None, plain: Sequence[str], progress: _Progress
) -> Receipt:
    receipts_there, unreached = _forget_promoted(access, code, reason, plain, progress)
    with access.store.read() as tx:
        ready = _Ready(tx, code, plain)
    with access.write() as tx:
        if not ready.still_holds(tx):
            ready = _Ready(tx, code, plain)
        code, found, traces, work = ready.code, ready.found, ready.traces, ready.erasure
        kernel = ready.kernel
        if promoted.reach(tx, found, traces.names).forgets:
            raise stale(code, 1)  # It was promoted this moment.
        outcome = _outcome(tx, found, traces)
        outcome.promoted, outcome.unreached = receipts_there, unreached
        _note(tx, code, outcome, checked_reason(tx, reason, traces))
        outcome.members = copies.exporters(tx, [item.record.number for item in found.acting])
        work.run(tx, traces.names)
        doubtful, left = _list_files(tx, work, traces, outcome)
        skills_left = SkillErasure(tx, found, traces).run(outcome)
        outcome.files += skills_left
        # Before the commit, since no other process could do it afterwards.
        if kernel and found.cleans_kernel:
            outcome.kernel = kernel.clean(traces.sought, work.erased, traces.phrases)._asdict()
        elif kernel:
            outcome.kernel = {"held": kernel.holds(traces.sought), "declined": True}
        outcome.tab = bool(kernel and kernel.notebook and outcome.kernel["held"])
        pending = _pending_edits(tx, found, traces.names)
        plans.finish(tx, code, asdict(outcome) | {"pending": pending} | owners.mark())
    progress.done = f"The records were erased. Ask for receipt {code}, which finishes the rest."
    indexes = _drop_code_indexes(access)
    obstacle = access.store.finish_erasure(wait=_READER_WAIT_SECONDS)
    access.indexer.wake()
    _search_exports(doubtful, found, traces, outcome)
    open_tabs = tabs.find(access.store.driver.location, found.paths) if found.paths else tabs.Tabs()
    skipped = _clean_notebooks(access, pending, outcome, tabs.paths_of(open_tabs, found.notebooks))
    if access.cleans_histories and found.cleans_kernel and found.paths:
        outcome.histories = history.clean_files(hosts.history_files(), traces.sought)
    skipped |= _clean_tabs(open_tabs, found, traces, outcome) | indexes
    try:
        left = _look_again(access, found, traces, outcome, left, scrubbed=not obstacle)
    except StoreError:
        outcome.check_failed = True
    # If the store cannot be written now, the next process to open it seals the receipt.
    with suppress(StoreError), access.write() as tx:
        outcome.files = _registered(tx, left | skipped, traces.names) + skills_left
        receipts.seal(tx, code, asdict(outcome))
    return read_receipt(access, code, obstacle=obstacle)


def _forget_promoted(
    access: Access, code: object, reason: str | None, plain: Sequence[str], progress: _Progress
) -> tuple[list[list[str]], list[str]]:
    """The copies go first: while their originals are there, a stopped forget can be repeated."""
    with access.store.read() as tx:
        if not promotions.exist(tx):
            return [], []
        code, found = findings.load(tx, code, plain)
        checked_reason(tx, reason, traces := Traces(tx, found))
        reach = promoted.reach(tx, found, traces.names)
        begun = plans.load(tx, code).body.get("begun", [])
    if unplanned := sum(copy.binding not in found.bound for copy in reach.listed()):
        raise stale(code, unplanned)
    for space, forget in reach.forgets.items():
        there = access.beside(space)
        with there.write() as tx:
            begun.append([space.name, own_code := findings.save(tx, forget)])
        with access.write() as tx:
            plans.amend(tx, code, begun=begun)
        progress.done = f"Promoted copies may be gone, but not the rest. Confirm {code} again."
        with owners.working_on(own_code):
            _apply(there, own_code, None, (), _Progress())
    with access.store.read() as tx:
        return list(_applied_among(tx, begun)), reach.unreached


def _applied_among(tx: Transaction, begun: list[list[str]]) -> Iterator[list[str]]:
    """The space and code of each of these forgets that took place, and of those that it led to."""
    named = {space.name: space for space in spaces.others(tx)}
    for name, code in begun:
        with suppress(KeyError, NotFound), tx.beside(named[name]) as there:
            if (plan := plans.load(there, code)).applied:
                sealed = receipts.chain(there, code)
                yield [name, code]
                yield from (json.loads(sealed[0].body)["outcome"] if sealed else plan.body)[
                    "promoted"
                ]


def _note(tx: Transaction, code: str, outcome: Outcome, reason: str | None) -> None:
    """What the receipt says beside its chain: the reason, and who had been given the records."""
    served = standing.agents_served(tx, [int(id_[1:]) for id_ in outcome.erased + outcome.redacted])
    notes = [Note("agent", None, agent) for agent in served]
    receipts.add_notes(tx, code, notes + ([Note("reason", None, reason)] if reason else []))
    outcome.agents = len(served)


def _list_files(
    tx: Transaction, work: Erasure, traces: Traces, outcome: Outcome
) -> tuple[list[copies.Copy], Left]:
    """The exports and the sources to search. Until that is done, they count as holding it."""
    holding, doubtful = copies.suspects(tx, work.held_since)
    written.mark_outdated(tx, [copy.entry.id for copy in holding])
    outcome.written = [copy.entry.id for copy in holding + doubtful]
    left = dict.fromkeys(originals.files(work.sources), "source")
    outcome.files = _registered(tx, left, traces.names)
    outcome.server = any(map(originals.is_server, work.sources))
    outcome.change = tx.last_change
    return doubtful, left


def _search_exports(
    doubtful: list[copies.Copy], found: Findings, traces: Traces, outcome: Outcome
) -> None:
    for copy in doubtful:
        known = found.searched.get(copy.version)
        if not (copy.holds(traces.names, outcome.erased) if known is None else known):
            outcome.written.remove(copy.entry.id)


def finish_stopped(access: Access, code: str) -> None:
    """Do what a forget left undone when its process died. Its text is no longer known."""
    with access.store.read() as tx:
        body = plans.load(tx, code).body
    if not body or owners.is_at_work(code, body, tx.now):
        return
    outcome, pending = Outcome.saved_as(body), body.get("pending", [])
    # The search for copies that are left needs the text.
    outcome.check_failed = True
    access.store.finish_erasure(wait=_READER_WAIT_SECONDS)
    skipped = _clean_notebooks(access, pending, outcome) | _drop_code_indexes(access)
    with access.write() as tx:
        outcome.files += _registered(tx, skipped, Matcher.of())
        receipts.seal(tx, code, asdict(outcome))


def _drop_code_indexes(access: Access) -> Left:
    """All of them, since a name can spell a phrase in more ways than a search would try."""
    return dict.fromkeys(cache.empty_all(access), "code index")


def _outcome(tx: Transaction, found: Findings, traces: Traces) -> Outcome:
    def ids(action: str) -> list[str]:
        return [item.id for item in found.items if item.action == action]

    left = [item.id for item in found.copies_left()]
    return Outcome(
        at=tx.now.isoformat(),
        erased=ids("erase"),
        redacted=ids("redact"),
        relabelled=len(ids("relabel")),
        kept=ids("keep"),
        copies=left,
        unreviewed=len(set(ids("review")) - set(left)),
        queries=found.queries,
        late=_late_matches(tx, found, traces),
        notebooks=found.notebooks_searched,
        by_phrase=found.by == "phrase",
    )


def _late_matches(tx: Transaction, found: Findings, traces: Traces) -> list[str]:
    """Records that came to hold the text after the preview. They were not confirmed."""
    changed = {change.record for change in tx.changes_since(found.seen) if change.record}
    phrases = guard.ScopedPhrases(tombstones.key_ring(tx), found.phrase)
    scopes = {item.record.scope for item in found.acting}

    def holds(scope: str, text: str) -> bool:
        if found.by == "phrase":
            return phrases.redactor(scope).matcher.found_in(text)
        return scope in scopes and traces.names.found_in(text)

    decided = {item.record.number for item in (*found.acting, *found.copies_left())}
    return [
        history[-1].id
        for history in revisions.all_revisions(tx, changed - decided).values()
        if any(holds(history[-1].scope, all_words(revision)) for revision in history)
    ]


def _registered(tx: Transaction, left: Left, names: Matcher) -> list[tuple[int, str]]:
    ids = register.places(tx, left, names)
    return [(ids[path], why) for path, why in left.items()]


def _pending_edits(tx: Transaction, found: Findings, names: Matcher) -> list[list[object]]:
    ids = register.places(tx, [notebook.path for notebook in found.notebooks], names)
    return [
        [ids[n.path], n.digest, [match.saved() for match in n.matches], folders.digest_after(n)]
        for n in found.notebooks
    ]


def _clean_tabs(open_tabs: tabs.Tabs, found: Findings, traces: Traces, outcome: Outcome) -> Left:
    outcome.tabs, outcome.silent_windows = len(open_tabs.open), open_tabs.silent
    if not tabs.paths_of(open_tabs, found.notebooks):
        return {}
    cleaned, left = tab_cleaning.clean(open_tabs, found.notebooks, traces.sought)
    outcome.cleaned += cleaned
    if (kernel := hosts.host()) and kernel.id in {tab.kernel for tab in open_tabs.open} - {None}:
        outcome.tab = False
    return left


def _clean_notebooks(
    access: Access, pending: list[list[object]], outcome: Outcome, besides: Container[Path] = ()
) -> Left:
    with access.store.read() as tx:
        places = copies.places(tx)
    left = {}
    for saved in pending:
        for notebook in findings.notebooks_of([saved], places):
            if notebook.path in besides or not disk.may_exist(notebook.path):
                continue
            if not all(match.ticked for match in notebook.matches):
                left[notebook.path] = "unticked"
            if any(match.ticked for match in notebook.matches):
                if problem := folders.clean(notebook, str(saved[-1])):
                    left[notebook.path] = problem
                else:
                    outcome.cleaned += 1
    return left


def _look_again(
    access: Access,
    found: Findings,
    traces: Traces,
    outcome: Outcome,
    sources: Left,
    *,
    scrubbed: bool,
) -> Left:
    """Search the store and every file that is known of, and return those that hold a copy."""
    walk, left = folders.walk(found.paths), {}
    for path in walk.notebooks:
        if folders.is_older(path, found.notebooks_read_at):
            continue
        if (notebook := folders.search(path, traces.sought)) is None:
            walk.others.append(path)
        elif notebook.matches:
            left[path] = "appeared"
    outcome.unfinished = len(walk.unfinished)
    driver, kinds = access.store.driver, dict[Path, str]()
    if not found.store_only:
        kinds, outcome.sources_left = elsewhere.to_search(
            access, walk.others, sources=found.by != "scope"
        )
    for path in left:
        kinds.pop(path, None)
    # The search that cleaned a notebook cannot find what it overlooked.
    kinds |= dict.fromkeys(sorted({*walk.notebooks} - {*left, *walk.others}), "missed")
    kinds |= sources
    left = ({} if found.plain else found.holders) | left
    if "database" in outcome.kernel and (kernel := hosts.host()) and kernel.history_file:
        # The kernel has said what is left in this one.
        for files in (kinds, left):
            files.pop(kernel.history_file.resolve(), None)
    searchable = traces.phrases and (not driver.is_file or (scrubbed and driver.path.is_file()))
    done = scanning.scan(
        access.store if searchable else None,
        traces.phrases,
        kinds if traces.fragments else (),
        traces.fragments,
    )
    for path, kind in kinds.items():
        holds = done.files.get(path)
        # A source that cannot be searched did hold it once.
        if holds or (holds is None and kind == "source"):
            left[path] = kind
        elif holds is None and kind != "history" and path in done.files:
            left.setdefault(path, "unread")
    outcome.searched = sum(
        holds is not None and kinds[path] != "missed" for path, holds in done.files.items()
    )
    if done.store:
        expected = {item.id for item in found.items if item.action not in findings.ACTING}
        expected.update(outcome.late)
        strays = [id_ for id_ in done.store["records"] if id_ not in expected]
        outcome.verified = done.store | {"records": [] if found.by == "scope" else strays}
        if found.by == "scope" or found.store_only:
            outcome.verified["elsewhere"] = []
    return left
