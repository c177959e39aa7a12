"""The built-in rules, and a user's own."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches

from memkernel.audit.rules import (
    code,
    conflicts,
    copies,
    provenance,
    residue,
    sensitive,
    similar,
    staleness,
    upkeep,
)
from memkernel.audit.rules.spec import SEVERITIES, Flag, Rule
from memkernel.audit.survey import Survey
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import TYPES, Record

_AREAS = (sensitive, conflicts, residue, copies, similar, staleness, code, provenance, upkeep)
BUILT_IN = {rule.name: rule for area in _AREAS for rule in area.RULES}

Test = Callable[[Record], object]


def rule_name(typed: object) -> str:
    """One spelling for "exact copies", exact-copies and Exact_Copies."""
    name = limits.checked_text(typed, "A rule's name", 60)
    return " ".join(re.split(r"[\s_-]+", name.strip().lower()))


def rules_named(names: object, known: Mapping[str, Rule]) -> list[Rule]:
    by_name = {rule_name(name): rule for name, rule in known.items()}
    chosen = []
    for name in map(rule_name, limits.one_or_many(names)):
        if name not in by_name:
            close = get_close_matches(name, by_name, n=1)
            advice = f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(known)}."
            raise BadInput(f'This audit has no rule "{name}". {advice}')
        chosen.append(by_name[name])
    return chosen


def own_rule(
    name: object, test: Test, severity: str = "low", types: Iterable[str] = ("atom",)
) -> Rule:
    """A rule that flags each live record for which `test` is true. A string is its evidence."""
    label = rule_name(name)
    if label in map(rule_name, BUILT_IN):
        raise BadInput(f'"{label}" is a built-in rule. Give yours another name.')
    if not callable(test):
        raise BadInput(f'The rule "{label}" needs a function that takes a record.')
    wanted = {limits.checked_choice(type_, "type", TYPES) for type_ in limits.one_or_many(types)}

    def find(survey: Survey) -> Iterator[Flag]:
        for record in (record for record in survey.live if record.type in wanted):
            try:
                found = test(record)
                flagged = bool(found)
            except Exception as error:  # A user's function may raise anything, and quote the text.
                raise BadInput(
                    f'The rule "{label}" raised {type(error).__name__} on {record.id}. '
                    f'Try it on mem.get("{record.id}"), and fix it.'
                ) from None
            if flagged:
                yield Flag(record, found if isinstance(found, str) else "matches your rule")

    severity = limits.checked_choice(severity, "severity", SEVERITIES)
    return Rule(label, severity, "retire", "", find, own=True)
