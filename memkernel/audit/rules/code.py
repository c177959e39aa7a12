"""Atoms about code that the project once had and has no more."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from memkernel.audit.rules.spec import Flag, Rule
from memkernel.audit.survey import LONGEST_STATEMENT, Survey
from memkernel.code import cache, history
from memkernel.code.facts import SOURCE_BYTES
from memkernel.code.mentions import Mention, candidates, mentions_in
from memkernel.model.errors import StoreError
from memkernel.model.records import Record
from memkernel.store.code_index import Symbol

if TYPE_CHECKING:
    from memkernel.code.resolving import Codebase

# Such an atom is right that the code is not there.
_SAYS_GONE = re.compile(
    r"\b(?:deleted|removed|renamed|replaced|replaces|dropped|moved|gone|formerly|no longer"
    r"|(?<!is )(?<!are )used to)\b",
    re.IGNORECASE,
)


def _mentioned(survey: Survey) -> dict[Mention, list[Record]]:
    """A global atom in a repository may be about another one. Whole paths are `missing files`."""
    place, found = survey.access.place, defaultdict(list)
    scopes = survey.access.filter({"scope": ["project", place.default_scope]}).scopes
    for atom in survey.atoms:
        if atom.scope in scopes and atom.kind != "event" and len(atom.text) <= LONGEST_STATEMENT:
            own = [mention for mention in mentions_in(atom.text) if "/" not in mention.name]
            for mention in own if own and not _SAYS_GONE.search(atom.text) else ():
                found[mention].append(atom)
    return found


def _missing_code(survey: Survey) -> Iterator[Flag]:
    root, kept = cache.project_root(survey.access), cache.is_wanted(survey.access)
    in_git = (root / ".git").exists()
    if not (kept or in_git) or not (mentioned := _mentioned(survey)):
        return
    now = survey.now.timestamp()
    # Reading all of the code takes far longer than finding that git has nothing to tell.
    if not (kept or any(history.former(root, mentioned, now))):
        return
    from memkernel.code.indexing import Forgotten, Indexing

    try:
        with Indexing(survey.access, Forgotten(survey.tx), kept=False).opened() as code:
            if not code.update.finished:
                survey.notes.append("Missing code: unknown, as the project has too many files.")
                return
            unknown = [mention for mention in mentioned if not candidates(code, mention)]
            gone = _gone(code, unknown, now, in_git=in_git)
    except StoreError as error:
        survey.notes.append(f"Missing code: unknown. {error}")
        return
    by_atom = defaultdict(list)
    for mention in gone:
        for atom in mentioned[mention]:
            by_atom[atom].append(mention)
    for atom, own in by_atom.items():
        detail = ", ".join(dict.fromkeys(f"{m.name} (was in {gone[m][0].path})" for m in own))
        arose = datetime.fromtimestamp(max(gone[mention][1] for mention in own), UTC)
        yield Flag(atom, "they mention code that the project no longer has", detail, arose)


def _gone(
    code: "Codebase", unknown: list[Mention], now: float, *, in_git: bool
) -> dict[Mention, tuple[Symbol, float]]:
    """Of each that the project can be shown to have had: what it was, and when it went."""
    former = {mention.last: code.index.gone(mention.last) for mention in unknown}
    for symbol, at in history.former(code.root, unknown, now) if in_git and former else ():
        former[Mention(symbol.name or symbol.path, not symbol.name).last].append((symbol, at))
    found = {}
    for mention in unknown:
        fitting = [own for own in former[mention.last] if mention.fits(own[0])]
        if fitting and not any(_may_remain(code, mention, symbol) for symbol, _ in fitting):
            found[mention] = max(fitting, key=lambda own: own[1])
    return found


def _may_remain(code: "Codebase", mention: Mention, symbol: Symbol) -> bool:
    """It is imported or inherited now, or its file is one that the index cannot speak for."""
    file, known = code.root / symbol.path, code.files.get(symbol.path)
    if not known or known.problem:
        with suppress(OSError):
            if file.is_symlink() or not symbol.name or file.stat().st_size > SOURCE_BYTES:
                return file.exists()
            return file.is_file() and mention.last.encode() in file.read_bytes()
    imports = code.index.imports_of(mention.last) if "." not in mention.name else []
    imports += [row for row in code.index.imports(symbol.path) if row[3] == symbol.name]
    if any(source and not code.modules.file_of(path, source) for path, source, *_ in imports):
        return True
    return bool(known and code.find(symbol.path, symbol.name))


RULES = (
    Rule(
        "missing code",
        "medium",
        "review",
        "Correct the name, or retire them. `code search` may find the new one.",
        _missing_code,
    ),
)
