"""Finding all that one source or run did to the store, in order to take it back."""

from dataclasses import dataclass
from typing import TypedDict

from memkernel.curation import choosing, reversal
from memkernel.curation.proposals import Proposal, Proposals
from memkernel.curation.reversal import Step
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.changes import pairs
from memkernel.model import limits
from memkernel.model.clock import When
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.filters import Filter
from memkernel.model.records import IMPORT, Record
from memkernel.store import batches, edges, revisions
from memkernel.store.edges import Edge
from memkernel.store.store import Transaction

_NAMES = ("source", "session", "actor")


class RunOptions(TypedDict, total=False):
    source: str
    session: str
    actor: str
    since: When
    until: When


@dataclass(frozen=True)
class _Run:
    names: dict[str, str]
    window: Filter
    # The revisions that a source wrote by sending a record again.
    updates: set[tuple[int, int]]

    def revisions_in(self, history: list[Record]) -> set[int]:
        created = self._wrote(None, history[0], created=True)
        return {new.revision for old, new in pairs(history) if self._wrote(old, new, created)}

    def _wrote(self, before: Record | None, after: Record, created: bool) -> bool:
        since, until = self.window.since, self.window.until
        if (since and after.known_from < since) or (until and after.known_from >= until):
            return False
        if any(getattr(after, name) != value for name, value in self.names.items()):
            return False
        if before is None or self.names.keys() == {"actor"}:
            return True
        # A record keeps its source and session when somebody else edits it.
        if any(getattr(before, n) != getattr(after, n) for n in self.names.keys() - {"actor"}):
            return True
        resent = after.actor == IMPORT or (after.number, after.revision) in self.updates
        # Another source's import may have superseded it, which is not this run's to take back.
        return resent and (created or after.status != "superseded")


def _run(access: Access, tx: Transaction, options: RunOptions) -> _Run:
    limits.refuse_unknown(options, "option", RunOptions.__annotations__)
    choosing.refuse_blanks(options)
    names = {n: limits.checked_text(options.get(n), n).strip() for n in _NAMES if n in options}
    if not names:
        raise BadInput("Say what to revert: give a source, a session or an actor.")
    window = access.filter({"since": options.get("since"), "until": options.get("until")})
    updates = batches.written_by_action(tx, "update") | batches.written_by_action(tx, "reimport")
    return _Run(names, window, updates)


def revert(access: Access, options: RunOptions) -> Proposals:
    with access.store.read() as tx:
        run = _run(access, tx, options)
        if not (numbers := revisions.ever_labelled(tx, run.names)):
            raise NotFound(
                f"No record has that {' and '.join(run.names)}. Check the spelling: "
                "`%memory timeline` lists sources and actors."
            )
        histories = revisions.all_revisions(tx, numbers)
        written = {number: run.revisions_in(history) for number, history in histories.items()}
        own = {number: found for number, found in written.items() if found}
        links = _add_what_they_replaced(tx, histories, own)
        undoing = reversal.undoing(tx)
        steps = {n: reversal.step_back(histories[n], own[n], undoing.get(n, ())) for n in own}
        reversal.keep_confirmed(tx, steps)
        reversal.keep_replaced(tx, steps, links)
        reversal.keep_rules(tx, steps.values())
    successors = {link.target: histories[link.source][-1] for link in links}
    return _proposals(steps, own, successors)


def _add_what_they_replaced(
    tx: Transaction, histories: dict[int, list[Record]], own: dict[int, set[int]]
) -> list[Edge]:
    """What the run's new records superseded was superseded by the run."""
    created = {number for number, written in own.items() if 1 in written}
    links = [e for e in edges.touching(tx, created, keys.SUPERSEDES) if e.source in created]
    targets = {link.target for link in links}
    # One that something else supersedes as well stays as it is.
    targets -= {
        e.target for e in edges.touching(tx, targets, keys.SUPERSEDES) if e.source not in created
    }
    histories |= revisions.all_revisions(tx, targets - histories.keys())
    for number in targets:
        replacing = [
            new.revision
            for old, new in pairs(histories[number])
            if old and old.status != "superseded" == new.status
        ]
        if replacing:
            own.setdefault(number, set()).add(replacing[-1])
    return [link for link in links if link.target in targets]


def _proposals(
    steps: dict[int, Step], own: dict[int, set[int]], successors: dict[int, Record]
) -> Proposals:
    found = Proposals()
    for number, step in sorted(steps.items()):
        if step.conflict:
            found.skipped[step.record.id] = step.conflict
        elif step.changes:
            written = tuple(sorted(own[number]))
            found.items.append(
                Proposal(step.record, "revert", successors.get(number), "", written, step.changes)
            )
    return found
