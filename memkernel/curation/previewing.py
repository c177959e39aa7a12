"""Making the plan of a forget, and changing it as the curator decides."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkernel.curation import (
    choosing,
    copies,
    elsewhere,
    findings,
    forgetting,
    hosts,
    logged,
    scanning,
    subjects,
)
from memkernel.curation.findings import Findings, Item, cut_sentences
from memkernel.curation.forget_plans import KERNEL, file_matches
from memkernel.curation.notebooks import folders, tabs
from memkernel.curation.publishing import checked_path
from memkernel.curation.sharing import forgetting as promoted
from memkernel.curation.skills.erasing import SkillErasure
from memkernel.curation.traces import Traces, all_words, unheld
from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.memory.redaction import Redactor
from memkernel.model import disk, limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import Record, each_id
from memkernel.store import plans, revisions, tombstones
from memkernel.store.bulk import collecting_rarely
from memkernel.store.store import Transaction
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.secrets import mask_secrets


def checked_paths(access: Access, given: object) -> list[Path]:
    """The working folder, then the paths that were given."""
    paths = [] if given is None else [checked_path(path) for path in limits.one_or_many(given)]
    if missing := next((path for path in paths if not disk.may_exist(path)), None):
        raise NotFound(f"There is nothing at {missing}. Check the path.")
    return [access.place.folder, *paths]


@collecting_rarely()
def preview(
    access: Access, selector: dict[str, Any], paths: object, *, block: bool
) -> tuple[str, Findings]:
    places = checked_paths(access, paths)
    access.scribe.flush()
    with access.store.read() as tx:
        found = forgetting.find(access, tx, selector, block=block)
        traces = Traces(tx, found)
        _count_derived(tx, found, traces)
        only_here = unheld(tx, found)
        files = [copy for copy in copies.present(tx) if copy.needs_searching and found.plain]
    # The plan may know the phrase only by its hash, which is many times slower to search for.
    found.searched = {copy.version: copy.holds(traces.names) for copy in files}
    found.paths = places
    walk = folders.walk(places)
    _search_notebooks(access, found, traces, walk)
    if only_here:
        found.holders = _holders(access, traces, walk, only_here)
    with access.write() as tx:
        return findings.save(tx, found, traces.names), found


def _count_derived(tx: Transaction, found: Findings, traces: Traces) -> None:
    found.queries = logged.count(tx, found, traces)
    found.skills = SkillErasure(tx, found, traces).count()
    _find_promoted(tx, found, traces)
    found.bound = [copy.binding for copy in found.promoted]


def _find_promoted(tx: Transaction, found: Findings, traces: Traces) -> None:
    reach = promoted.reach(tx, found, traces.names)
    found.promoted, found.unreached = reach.listed(), reach.unreached


def _holders(
    access: Access, traces: Traces, walk: folders.Walk, phrases: list[str]
) -> dict[Path, str]:
    """The other files that hold these phrases, for a process that confirms without them."""
    kinds, held = elsewhere.to_search(access, walk.others, sources=True)[0], {}
    for path in walk.notebooks:
        kinds.pop(path, None)
    if (kernel := hosts.host()) and (file := kernel.history_file):
        # A long history is slow to search, and this kernel knows what it has added.
        why = kinds.pop(file.resolve())
        held = {file.resolve(): why} if kernel.holds(traces.sought) else {}
    if access.cleans_histories:
        # It cleans these, and searches them afterwards.
        kinds = {path: kind for path, kind in kinds.items() if kind != "history"}
    verdicts = scanning.scan(None, (), kinds, phrases).files
    return held | {path: kind for path, kind in kinds.items() if verdicts[path]}


def _search_notebooks(access: Access, found: Findings, traces: Traces, walk: folders.Walk) -> None:
    """Matches that were in the plan before keep their ticks."""
    ticks = {(m.path, m.match.mark): m.ticked for m in file_matches(found)}
    started = time.time()
    searched = [read for path in walk.notebooks if (read := folders.search(path, traces.sought))]
    found.notebooks_read_at = started if len(searched) == len(walk.notebooks) else 0
    latest = {notebook.path: notebook for notebook in searched}
    open_tabs = tabs.find(access.store.driver.location, found.paths)
    latest |= {own.path: own for own in tabs.search(open_tabs, traces.sought, latest)}
    found.notebooks = [notebook for notebook in latest.values() if notebook.matches]
    found.notebooks_searched = len(latest)
    for own in file_matches(found):
        own.match.ticked = ticks.get((own.path, own.match.mark), own.ticked)


def reopen(access: Access, code: str) -> tuple[str, Findings]:
    with access.store.read() as tx:
        code, found = findings.load(tx, code)
        if found.bound:
            _find_promoted(tx, found, Traces(tx, found))
    unsaved = {notebook.path: notebook for notebook in found.notebooks if not notebook.digest}
    for notebook in found.notebooks:
        folders.read_texts(notebook)
    if unsaved:
        with access.store.read() as tx:
            sought = Traces(tx, found).sought
        for now in tabs.search(tabs.find(access.store.driver.location, found.paths), sought, {}):
            texts = {match.mark: match.text for match in now.matches}
            for match in unsaved[now.path].matches if now.path in unsaved else ():
                match.text = texts.get(match.mark, "")
    return code, found


def decide(
    access: Access,
    code: str,
    plain: Sequence[str],
    action: str | None,
    given: object,
    *,
    reason: str | None = None,
    passage: str | None = None,
) -> tuple[str, Findings]:
    """A new plan in place of this one, whose code stops working. With no action, this one."""
    code, found = reopen(access, code)
    found.plain = list(plain)
    if action is None:
        return code, found
    matches = {match.id: match.match for match in file_matches(found)}
    records = []
    for name in _named(given):
        if name == KERNEL:
            found.cleans_kernel = action != "keep"
        elif name in (*found.spared, *(copy.id for copy in found.promoted)):
            others = [id_ for id_ in found.spared if id_ != name]
            found.spared = others + [name] * (action == "keep")
        elif name in matches:
            matches[name].ticked = action != "keep"
        elif name.startswith("n"):
            raise NotFound(f"Plan {code} has no such match in a file. Its .files lists them.")
        else:
            records.append(name)
    with access.store.read() as tx:
        if records:
            _decide_records(access, tx, found, action, records, reason, passage)
        traces = Traces(tx, found)
        _count_derived(tx, found, traces)
    if records:
        _search_notebooks(access, found, traces, folders.walk(found.paths))
    with access.write() as tx:
        plans.withdraw(tx, code)
        return findings.save(tx, found, traces.names), found


def _named(given: Any) -> list[str]:
    if isinstance(given, str):
        return given.strip().lower().replace(",", " ").split()
    if isinstance(given, Record) or "id" in getattr(given, "columns", ()):
        return list(each_id(given))
    if isinstance(getattr(given, "id", None), str):
        return [given.id]
    if hasattr(given, "columns") or not hasattr(given, "__iter__"):
        return choosing.ids_in(given)
    if not (names := [name for part in given for name in _named(part)]):
        raise BadInput("Nothing was given to decide. Give ids such as a17 or n2.")
    return names


def checked_reason(tx: Transaction, reason: object, traces: Traces) -> str | None:
    if (text := limits.optional_text(reason, "The reason")) is None:
        return None
    if guard.phrase_matcher(tombstones.key_ring(tx), tombstones.phrases(tx)).found_in(text):
        raise BadInput("The reason holds something that was forgotten. Give one that names nobody.")
    if traces.sought.anywhere.found_in(text):
        raise BadInput("The reason holds what is being forgotten. Give one that names nobody.")
    return mask_secrets(text)


def _decide_records(
    access: Access,
    tx: Transaction,
    found: Findings,
    action: str,
    ids: list[str],
    reason: str | None,
    passage: str | None,
) -> None:
    items = {item.id: item for item in found.items}
    if action == "keep" and not (reason := checked_reason(tx, reason, Traces(tx, found))):
        raise BadInput("A record is kept for a reason, which the receipt gives. Give one.")
    for record in access.require(tx, choosing.ids_in(ids)):
        if record.id not in items and action == "keep":
            raise NotFound(f"{record.id} is not in the plan, so it stays as it is.")
        item = replace(
            items.get(record.id) or Item(record, action), action=action, reason=reason or ""
        )
        items[record.id] = _redacting(tx, found, item, passage) if action == "redact" else item
    found.items = list(items.values())


def _redacting(tx: Transaction, found: Findings, item: Item, passage: str | None) -> Item:
    """The item as a cut. The plan gains the hashes by which that is done in the record's scope."""
    ring, record = tombstones.key_ring(tx), item.record
    history = revisions.all_revisions(tx, [record.number])[record.number]
    if passage is None:
        matcher = guard.phrase_matcher(ring, found.phrase)
    else:
        matcher = Matcher.of(*map(phrase_tokens, subjects.checked_phrases(passage)))
    redact = Redactor(matcher, ring[0])
    if all(redact.cut(revision) is revision for revision in history):
        raise BadInput(f"Nothing in {record.id} matches. Give the passage to cut, or erase it.")
    if not redact.cut(record).text:
        raise BadInput(f"Nothing of {record.id} would be left. Erase it instead.")
    covered = guard.ScopedPhrases(ring, found.phrase).redactor(record.scope).matcher
    for revision in history:
        text = all_words(revision)
        for words in matcher.phrases_in(text) - covered.phrases_in(text):
            found.phrase += guard.phrase_tombstones(ring[0], words, [record.scope], "cut")
    cut = cut_sentences(history, redact)
    return replace(item, action="redact" if cut else "relabel", sentences=cut)
