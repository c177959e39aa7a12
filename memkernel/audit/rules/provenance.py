"""Whether an atom is filed where it applies, and rests on what it says it does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from memkernel.audit.language.spelling import dictionary
from memkernel.audit.language.words import stem
from memkernel.audit.rules.spec import Flag, Rule
from memkernel.audit.survey import Survey, grouped
from memkernel.model.links import CITES, links_of
from memkernel.model.records import ID, Record
from memkernel.model.scopes import BOUND_PREFIXES, GLOBAL, short_scope
from memkernel.store import audits
from memkernel.text.folding import fold, statement, tokens

# The same statement in so many projects is not about any of them.
_MANY_PROJECTS = 3
_NAME = re.compile(r"\w[\w-]*\w")
_LOCAL = re.compile(r"\bthis (repo(?:sitory)?|project|codebase|machine|laptop|host)\b", re.I)
_OMISSION = re.compile(r"\[?(?:\.\.\.|…)\]?")


def _wrong_scope(survey: Survey) -> Iterator[Flag]:
    named = _scopes_by_name(survey)
    for atom in survey.atoms:
        if atom.scope != GLOBAL and not atom.scope.startswith(BOUND_PREFIXES):
            continue
        mentioned = (
            {named[n] for n in _NAME.findall(fold(atom.text)) if n in named} if named else ()
        )
        if len(mentioned) == 1 and atom.scope not in mentioned:
            (target,) = mentioned
            if atom.scope == GLOBAL or atom.scope.split(":")[0] == target.split(":")[0]:
                yield Flag(atom, f"about {short_scope(target)}, but filed elsewhere", target=target)
        elif atom.scope == GLOBAL and (local := _LOCAL.search(atom.text)):
            yield Flag(atom, f'says "this {local[1].lower()}", but applies everywhere')
    in_projects = (atom for atom in survey.atoms if atom.scope.startswith("project:"))
    for same in grouped(in_projects, lambda atom: (atom.key, statement(atom.text))):
        if (count := len({atom.scope for atom in same})) >= _MANY_PROJECTS:
            evidence = f"the same in {count} projects, so it may be global"
            yield from (Flag(atom, evidence, target=GLOBAL) for atom in same)


def _scopes_by_name(survey: Survey) -> dict[str, str]:
    """Projects and hosts by their last name, where that is neither shared nor an ordinary word."""
    scopes = sorted({r.scope for r in survey.everything if r.scope.startswith(BOUND_PREFIXES)})
    named = {}
    for scope, *namesakes in grouped(scopes, _last_name):
        name = _last_name(scope)
        if not namesakes and len(name) > 4 and stem(name) not in dictionary():
            named[name] = scope
    return named


def _last_name(scope: str) -> str:
    return fold(re.split(r"[:/\\]", scope.rstrip("/\\"))[-1])


def _derived_from(survey: Survey) -> dict[int, list[Record]]:
    origins = defaultdict(list)
    for number, origin in audits.derivations(survey.tx):
        if origin in survey.by_number:
            origins[number].append(survey.by_number[origin])
    return dict(origins)


def _no_provenance(survey: Survey) -> Iterator[Flag]:
    derived = survey.shared(_derived_from)
    for atom in survey.atoms:
        traced = atom.source or atom.source_id or atom.quote or atom.file or atom.number in derived
        if traced or atom.stated_by == "person":
            continue
        if all(link.type != CITES for link in links_of(atom)):
            yield Flag(atom, f"written by {atom.actor}, with no source, quote or citation")


def _misquotes(survey: Survey) -> Iterator[Flag]:
    if not (quoting := [atom for atom in survey.atoms if atom.quote]):
        return
    by_name = defaultdict(list)
    for record in survey.everything:
        if record.type != "atom":
            for name in {record.source_id, record.session} - {None}:
                by_name[record.scope, name].append(record)
    derived, words = survey.shared(_derived_from), cache(_words)
    for atom in quoting:
        names = [name for name in (atom.source_id, atom.source) if name]
        cited = [*names, *(link.target for link in links_of(atom) if link.type == CITES)]
        numbers = [int(name[1:]) for name in cited if ID.fullmatch(name)]
        sources = [
            *derived.get(atom.number, ()),
            *(r for n in numbers if (r := survey.by_number.get(n)) and r.id in cited),
            *next(filter(None, (by_name.get((atom.scope, name)) for name in names)), ()),
        ]
        sources = [r for r in sources if r.type != "atom"]
        parts = [_words(part) for part in _OMISSION.split(atom.quote or "")]
        # A forget may have cut the very sentence.
        if sources and not any(r.redacted or _holds(words(r.text), parts) for r in sources):
            ids = ", ".join(record.id for record in sources[:5])
            yield Flag(atom, "the quote is not in its source", f'"{atom.quote}" is not in {ids}')


def _words(text: str) -> str:
    return "".join(f" {token} " for token in tokens(text) if token[0].isalnum())


def _holds(source: str, parts: Sequence[str]) -> bool:
    return all(part in source for part in parts)


RULES = (
    Rule(
        "quote not in source",
        "medium",
        "review",
        "The atom may be invented. Read its source, then correct or retire it.",
        _misquotes,
    ),
    Rule("wrong scope", "low", "rescope", "Move them to where they apply.", _wrong_scope),
    Rule(
        "no provenance",
        "low",
        "review",
        "Have the agent give source= or quote= when it remembers.",
        _no_provenance,
    ),
)
