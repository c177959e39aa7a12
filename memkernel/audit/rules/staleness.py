"""Atoms that time, the file system or their readers have left behind."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from memkernel.audit.rules.spec import Flag, Rule
from memkernel.audit.survey import LONGEST_STATEMENT, Survey
from memkernel.model.records import LIVE, Record
from memkernel.model.scopes import git_root
from memkernel.search.selection import DISTRUSTED
from memkernel.store import audits

# How long agents must have been recalling, with an atom there to find, before its disuse counts.
_FAIR_CHANCE = timedelta(days=30)
# What happened, or was decided, stays so.
_TIMELESS = ("event", "decision")
_PATH = re.compile(
    r"(?<![\w/:@.~$*{}<>\\-])(?:~/|\./|/)?(?:\.?[\w-]{1,60}(?:\.[\w-]{1,20})?/){1,20}"
    r"[\w.-]{0,80}\w\.[a-z]{1,5}(?![\w/*]|\.\w)"
)
_WEB_OR_NAMES = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|js)/|\w+/[A-Z]\w+\.js$")
# Such an atom is right that the file is not there.
_SAYS_ABSENT = re.compile(
    r"\b(?:delet|remov|renam|mov|replac|creat|generat|writ)(?:e|es|ed|ing|ten)\b"
    r"|no longer|\bnever\b|\bnot\b|n't\b",
    re.IGNORECASE,
)


def _expired(survey: Survey) -> Iterator[Flag]:
    for record in survey.records:
        if record.status in LIVE and record.expires and record.is_expired(survey.now):
            since = f"since {survey.day(record.expires)}"
            yield Flag(record, "past their expiry, and hidden from recall", since, record.expires)


def _unverified(survey: Survey) -> Iterator[Flag]:
    patience = survey.settings.stale_after
    evidence = f"not stated or confirmed for over {patience.days:,} days"
    for atom in survey.atoms:
        last = max(atom.at, survey.standing(atom).confirmed or atom.at)
        if atom.kind not in _TIMELESS and not atom.expires and survey.now - last > patience:
            yield Flag(atom, evidence, f"last on {survey.day(last)}", last + patience)


def _voted_wrong(survey: Survey) -> Iterator[Flag]:
    votes = audits.last_changes(survey.tx, "vote")
    for record in survey.live:
        ups, downs, _ = survey.standing(record)
        if downs - ups >= DISTRUSTED:
            tally = f"{ups} up, {downs} down"
            yield Flag(
                record, "voted down, and hidden from agents", tally, votes.get(record.number)
            )


def _never_recalled(survey: Survey) -> Iterator[Flag]:
    served, began = audits.served(survey.tx)
    if began is None or survey.now - began < _FAIR_CHANCE:
        if survey.atoms:
            survey.notes.append(
                f"Never recalled: unknown until agents have used the store for {_FAIR_CHANCE.days} "
                "days."
            )
        return
    in_use = {record.scope for record in survey.everything if record.number in served}
    evidence = f"given to no agent since recalls began on {survey.day(began)}"
    for atom in survey.atoms:
        if atom.scope in in_use and atom.number not in served:
            due = max(began, survey.written[atom.number].at) + _FAIR_CHANCE
            if due <= survey.now:
                yield Flag(atom, evidence, arose=due)


def _missing_files(survey: Survey) -> Iterator[Flag]:
    root_of, vanished = cache(lambda scope: _root(survey, scope)), cache(_vanished)
    here = survey.access.place.host_scope
    for atom in survey.atoms:
        elsewhere = atom.scope.startswith("host:") and atom.scope != here
        if elsewhere or not (named := _paths(atom)):
            continue
        times = [vanished(name, root_of(atom.scope)) for name in named]
        if all(times) and not _SAYS_ABSENT.search(atom.text):
            when = max(filter(None, times))
            yield Flag(atom, "every file that they name is gone", ", ".join(named), when)


def _paths(atom: Record) -> list[str]:
    if "/" not in atom.text or len(atom.text) > LONGEST_STATEMENT or atom.kind == "event":
        return []
    return [path for path in _PATH.findall(atom.text) if not _WEB_OR_NAMES.match(path)]


def _root(survey: Survey, scope: str) -> Path | None:
    """The folder of a project, if the store was opened in it or its name is a path."""
    place = survey.access.place
    if scope.startswith("project:/"):
        return Path(scope.removeprefix("project:"))
    if scope.startswith("project:") and scope == place.default_scope:
        return git_root(place.folder)
    return None


def _vanished(name: str, root: Path | None) -> datetime | None:
    """When the file went, as far as its folder tells. None if it is there, or may be elsewhere."""
    try:
        path = Path(name).expanduser()
        # An absolute path whose folder is missing too is probably on another machine.
        anchor = path.parent if path.is_absolute() else root
        if anchor is None or not anchor.is_dir() or (anchor / path).exists():
            return None
        folder = next(parent for parent in (anchor / path).parents if parent.exists())
        return datetime.fromtimestamp(folder.stat().st_mtime, UTC)
    except (OSError, RuntimeError):
        return None


RULES = (
    Rule("voted wrong", "medium", "retire", "Correct them, or retire them.", _voted_wrong),
    Rule("missing files", "medium", "retire", "Correct the path, or retire them.", _missing_files),
    Rule("expired", "low", "retire", "Retire them, or give them a later expiry.", _expired),
    Rule(
        "long unverified",
        "low",
        "review",
        "Remembering a statement again confirms it. Retire what no longer holds.",
        _unverified,
    ),
    Rule("never recalled", "low", "review", "Retire what nobody will ask for.", _never_recalled),
)
