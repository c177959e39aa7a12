"""The wiki, commitments and project state: what was left undone, or no longer leads anywhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from memkernel.audit.rules.spec import Flag, Rule
from memkernel.audit.survey import Survey, grouped
from memkernel.memory import brief
from memkernel.memory.commitments.results import Commitment
from memkernel.memory.projects import state
from memkernel.memory.projects.repository import Repository
from memkernel.memory.wiki.catalogue import Catalogue
from memkernel.model import limits
from memkernel.model.deadlines import due_instant
from memkernel.model.links import links_of
from memkernel.model.records import ID, LIVE, Record
from memkernel.model.scopes import GLOBAL
from memkernel.model.views import counted, some_ids
from memkernel.store import audits
from memkernel.text.markdown import lines, sections

# A journal of the last day may belong to a session that is still going.
_SESSION = timedelta(days=1)
_NAMED = 5
_FINDING = re.compile(r"FND-\d+")
_OVERHEAD = 200
_UNLIMITED = 2**40
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".base", ".canvas")


def _pages(survey: Survey) -> list[Record]:
    return [record for record in survey.live if record.type == "page"]


def _cited(survey: Survey, target: str) -> Record | None:
    record = survey.by_number.get(int(target[1:]))
    return record if record and record.id == target else None


def _broken_links(survey: Survey) -> Iterator[Flag]:
    """In an atom, [[Ines]] names a thing and needs no page. In a page it is a link."""
    catalogue = Catalogue(survey.access, survey.tx)
    went = audits.last_changes(survey.tx, "forget", "retire")
    gone_pages = [
        went[n] for n in went if n not in survey.by_number or survey.by_number[n].type == "page"
    ]
    for record in (record for record in survey.live if record.type != "turn"):
        targets = list(dict.fromkeys(link.target for link in links_of(record)))
        if lost := [t for t in targets if ID.fullmatch(t) and not _cited(survey, t)]:
            arose = max((went[n] for t in lost if (n := int(t[1:])) in went), default=None)
            yield Flag(
                record, "cites a record that is not in the store", some_ids(lost, _NAMED), arose
            )
        missing = [
            target
            for target in targets
            if record.type == "page"
            and not (ID.fullmatch(target) or target.lower().endswith(_ATTACHMENTS))
            and not catalogue.linked(target, record.scope)
        ]
        if missing:
            arose = max(gone_pages, default=None)
            yield Flag(
                record, "links to a page that does not exist", some_ids(missing, _NAMED), arose
            )


def _retired_citations(survey: Survey) -> Iterator[Flag]:
    for page in _pages(survey):
        cited = (
            _cited(survey, link.target) for link in links_of(page) if ID.fullmatch(link.target)
        )
        if dead := [record for record in cited if record and record.status not in LIVE]:
            detail = some_ids([f"{record.id} ({record.status})" for record in dead], _NAMED)
            arose = max(survey.written[record.number] for record in dead)
            yield Flag(page, "rests on a record that no longer holds", detail, arose)


def _overdue(survey: Survey) -> Iterator[Flag]:
    zone = survey.tx.zone
    for record in (record for record in survey.live if record.type == "commitment"):
        commitment = Commitment.of(record, survey.now)
        if commitment.overdue and (due := commitment.due):
            yield Flag(
                record,
                "open, and past its date",
                "",
                due_instant(due, zone),
            )


def _repository(survey: Survey) -> Repository | None:
    return state.current_repository(survey.access)


def _stale_handoffs(survey: Survey) -> Iterator[Flag]:
    said = (record for record in survey.everything if record.type == "turn")
    turns_in = {own[0].scope: own for own in grouped(said, lambda turn: turn.scope)}
    for page in _pages(survey):
        if page.key != state.HANDOFF or state.is_blank(page):
            continue
        here = page.scope == state.project_scope(survey.access)
        if here and (moves := state.staleness(page, survey.shared(_repository))):
            # Git does not tell when it moved, so this is always new.
            yield Flag(page, f"since it was written, {' and '.join(moves)}", arose=survey.now)
        elif turns := [
            t for t in turns_in.get(page.scope, ()) if t.at > page.known_from + _SESSION
        ]:
            evidence = f"work went on after it, in {counted(len(turns), 'turn')}"
            yield Flag(page, evidence, arose=min(survey.written[turn.number] for turn in turns))


def _unfolded_journals(survey: Survey) -> Iterator[Flag]:
    for page in _pages(survey):
        waits = (page.key or "").startswith(state.JOURNALS) and not page.details.get("folded")
        if waits and (due := page.known_from + _SESSION) <= survey.now:
            yield Flag(page, "not yet folded into the handoff", arose=due)


def _unpromoted(survey: Survey) -> Iterator[Flag]:
    for page in (page for page in _pages(survey) if page.key == state.FINDINGS):
        rows = lines(page.text)
        verified = [s for s in sections(page.text) if s.heading.lower().startswith("verified")]
        if any(row.strip() for section in verified for row in rows[section.body : section.end]):
            yield Flag(page, "its Verified section is not empty")
    # An imported ledger has an atom for each finding. One that a memory cites has been promoted.
    cited = {
        (a.scope, n) for a in survey.atoms for n in _FINDING.findall(str(a.extra.get("source")))
    }
    for atom in survey.atoms:
        name, status = atom.source_id or "", str(atom.extra.get("status")).lower()
        if (
            _FINDING.match(name)
            and status.startswith("verified")
            and (atom.scope, name) not in cited
        ):
            yield Flag(atom, "verified in the findings ledger, and not promoted", name)


def _oversized_briefs(survey: Survey) -> Iterator[Flag]:
    """A scope is at fault if its agent's brief is cut, and the global one alone is not."""
    pages = (r for r in _pages(survey) if r.key == state.HANDOFF or r.kind == "project")
    atoms = (atom for atom in survey.atoms if atom.key or atom.kind in ("preference", "constraint"))
    held = grouped([*atoms, *pages], lambda record: record.scope)
    shared = sum(_room(own) for own in held if own[0].scope == GLOBAL)
    for own in sorted(held, key=lambda own: own[0].scope != GLOBAL):
        scope = own[0].scope
        if shared + (_room(own) if scope != GLOBAL else 0) < limits.BRIEF_BYTES:
            continue
        bound = replace(survey.access, bound=tuple(dict.fromkeys([scope, GLOBAL])))
        given = brief.brief(bound, survey.tx, None, limits.BRIEF_BYTES)
        whole = brief.brief(bound, survey.tx, None, _UNLIMITED)
        if whole.size > given.budget:
            evidence = f"the brief needs {whole.size:,} bytes, and is cut to {given.budget:,}"
            sent, wanted = ({record.id for record in b.records} for b in (given, whole))
            for record in (record for record in own if record.id in wanted):
                yield Flag(record, evidence, "" if record.id in sent else "left out")
            if scope == GLOBAL:
                return


def _room(records: list[Record]) -> int:
    """No less than these records take in a brief."""
    return sum(2 * len(f"{r.key}{r.text}".encode()) + _OVERHEAD for r in records)


RULES = (
    Rule("overdue commitments", "medium", "review", "Close them, or move their dates.", _overdue),
    Rule(
        "retired citations",
        "medium",
        "review",
        "Edit each page to say what holds now.",
        _retired_citations,
    ),
    Rule("stale handoff", "medium", "review", "Write a new handoff.", _stale_handoffs),
    Rule(
        "oversized brief",
        "medium",
        "review",
        "Merge or retire preferences, constraints and keyed facts, or shorten the handoff.",
        _oversized_briefs,
    ),
    Rule("broken links", "low", "review", "Write the page, or edit the link.", _broken_links),
    Rule("unfolded journals", "low", "review", "A new handoff folds them in.", _unfolded_journals),
    Rule(
        "unpromoted findings",
        "low",
        "review",
        "Remember each as an atom, then mark it as promoted.",
        _unpromoted,
    ),
)
