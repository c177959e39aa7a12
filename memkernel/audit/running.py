"""Running the rules over one snapshot, and turning what they flag into findings."""

import gc
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from memkernel.audit.findings import Finding, source_of
from memkernel.audit.judging import choose_judge
from memkernel.audit.planning import Curator, verdicts_on
from memkernel.audit.rules import BUILT_IN, own_rule, rules_named
from memkernel.audit.rules.spec import SEVERITIES, Flag, Group, Rule
from memkernel.audit.survey import Prompt, Settings, Survey, grouped
from memkernel.curation import choosing
from memkernel.curation.batches import Batch
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.clock import from_micros
from memkernel.model.errors import BadInput, Denied, NotFound
from memkernel.model.filters import Names
from memkernel.model.records import Record
from memkernel.model.spaces import GUEST
from memkernel.store import audits, batches, plans
from memkernel.store.audits import KEEP, Moment
from memkernel.store.store import Transaction
from memkernel.text.secrets import mask_secrets

_MOST_SOURCES = 8


@dataclass(frozen=True)
class Request:
    rules: Sequence[Rule]
    # A time, a batch or its code, or the moment of an earlier audit.
    since: object = None
    dismissed: bool = False


@dataclass(frozen=True)
class Outcome:
    findings: Sequence[Finding]
    request: Request
    moment: Moment
    # The number and time of each record that was examined, and how many there are of each type.
    examined: Mapping[int, datetime]
    types: Counter[str]
    notes: list[str]
    # Findings that were left out.
    dismissed: int
    older: int


def chosen_rules(only: object, skip: object, own: object) -> list[Rule]:
    if own is not None and not isinstance(own, Mapping):
        raise BadInput(
            'own maps names to functions, as in {"shouting": lambda r: r.text.isupper()}.'
        )
    added = [own_rule(name, test) for name, test in (own or {}).items()]
    known = BUILT_IN | {rule.name: rule for rule in added}
    wanted = known.values() if only is None else [*rules_named(only, known), *added]
    skipped = [] if skip is None else rules_named(skip, known)
    if not (rules := [r for r in known.values() if r in wanted and r not in skipped]):
        raise BadInput("No rule is left to run. Name one in rules, or skip fewer.")
    return rules


def settings(
    access: Access, scope: Names, source: Names, prompts: object, stale_after: object, judge: object
) -> Settings:
    given = {"scope": scope, "source": source}
    filters: Any = {name: value for name, value in given.items() if value is not None}
    with access.store.read() as tx:
        if tx.state.role == GUEST:
            raise Denied(f"You see only some pages of {tx.space_name}. Ask a member to audit it.")
        # A misspelt scope must not pass for a clean one.
        choosing.refuse_misspelt(access, tx, filters)
    clock = replace(access.clock, now=lambda: tx.now)
    is_span = isinstance(stale_after, str | date | timedelta)
    if (
        not is_span
        or (patience := tx.now - clock.instant(stale_after, "stale_after")) <= timedelta()
    ):
        raise BadInput("stale_after is a length of time. Write it like 90d.")
    return Settings(access.filter(filters), _read_prompts(prompts), patience, choose_judge(judge))


def _read_prompts(given: object) -> list[Prompt]:
    """Prompts from files, or from a dictionary of names and texts."""
    if isinstance(given, Mapping):
        return [Prompt(str(name), limits.checked_text(t, "A prompt")) for name, t in given.items()]
    return [] if given is None else list(map(_read_prompt, limits.one_or_many(given)))


def _read_prompt(given: object) -> Prompt:
    advice = 'Give the path of a prompt, or its text as {"name": text}.'
    if not isinstance(given, str | os.PathLike) or "\n" in str(given):
        raise BadInput(f"A prompt is not a path. {advice}")
    try:
        path = Path(given).expanduser().resolve()
        if not path.is_file():
            raise NotFound(f"There is no file {str(given)[:200]}. {advice}")
        if path.stat().st_size > limits.TEXT_CHARACTERS:
            raise BadInput(f"{path} is over {limits.TEXT_CHARACTERS:,} bytes. {advice}")
        return Prompt(path.name, path.read_text("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise BadInput(f"{given} is not UTF-8 text. {advice}") from None
    except BadInput:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise BadInput(f"A prompt cannot be read ({type(error).__name__}). {advice}") from None


def _start(access: Access, tx: Transaction, since: Any) -> Moment | None:
    """The last change that is not new, and the time from which a fault is."""
    since = getattr(since, "moment", getattr(since, "batch", since))
    if since is None or isinstance(since, Moment):
        return since
    code = since.code if isinstance(since, Batch) else since
    if isinstance(code, str) and plans.CODE.fullmatch(code) and (saved := batches.find(tx, code)):
        return Moment(saved.last_change, from_micros(saved.at))
    if isinstance(since, Batch):
        raise NotFound(f"This store has no batch {since.code}. Give one of its own, or a time.")
    at = access.clock.instant(since, "since")
    return Moment(audits.last_change_by(tx, at), at)


class _Sieve:
    """Leaves out what was dismissed or is not new, and groups the rest."""

    def __init__(self, curator: Curator, survey: Survey, request: Request) -> None:
        self._curator = curator
        self._verdicts = audits.verdicts(survey.tx)
        self._start = _start(survey.access, survey.tx, request.since)
        self._written = survey.written if self._start else {}
        self._hides_dismissed = not request.dismissed
        self.dismissed = self.older = 0

    def findings(self, rule: Rule, found: Iterable[Flag | Group]) -> Iterator[Finding]:
        flags = []
        for item in found:
            if isinstance(item, Flag):
                flags.append(item)
            elif self._raised(rule, [Flag(record, "") for record in item.records]):
                keep = item.keep.id if item.keep else None
                yield self._finding(
                    rule, item.records, item.evidence, joint=True, keep=keep, sides=item.sides or {}
                )
        for alike in _gathered(rule, flags):
            if raised := self._raised(rule, alike):
                details = {f.record.id: f.detail for f in raised if f.detail}
                records, first = [flag.record for flag in raised], raised[0]
                yield self._finding(
                    rule, records, first.evidence, details=details, target=first.target
                )

    def _finding(
        self, rule: Rule, records: Sequence[Record], evidence: str, **more: Any
    ) -> Finding:
        verdicts = verdicts_on(self._verdicts, rule.name, records)
        return Finding(
            self._curator, rule, records, mask_secrets(evidence), verdicts=verdicts, **more
        )

    def _raised(self, rule: Rule, flags: list[Flag]) -> list[Flag]:
        if self._hides_dismissed:
            verdicts = verdicts_on(self._verdicts, rule.name, (flag.record for flag in flags))
            flags = [flag for flag in flags if verdicts.get(flag.record.id) != KEEP]
        self.dismissed += not flags
        new = [flag for flag in flags if self._is_new(flag)]
        self.older += bool(flags and not new)
        return new

    def _is_new(self, flag: Flag) -> bool:
        start, arose = self._start, flag.arose
        if start is None or self._written[flag.record.number].change > start.change:
            return True
        if isinstance(arose, Moment):
            return arose.change > start.change
        return arose is not None and arose > start.at


def _gathered(rule: Rule, flags: list[Flag]) -> Iterator[list[Flag]]:
    """A source such as "run-17" names a cause. One for each record would part every row."""
    for alike in grouped(flags, lambda flag: (flag.evidence, flag.record.scope)):
        parts = grouped(alike, lambda flag: source_of(flag.record))
        yield from parts if rule.by_source and len(parts) <= _MOST_SOURCES else [alike]


@contextmanager
def _without_collection() -> Iterator[None]:
    """An audit makes millions of objects and no cycles. Collecting them doubles its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def run(curator: Curator, request: Request) -> Outcome:
    access = curator.access
    access.indexer.settle()
    with _without_collection(), access.store.read() as tx:
        survey = Survey(access, tx, curator.settings)
        sieve = _Sieve(curator, survey, request)
        early = [rule for rule in request.rules if not (rule.own or rule.reads)]
        findings = [f for rule in early for f in sieve.findings(rule, rule.find(survey))]
        for reads in filter(None, (rule.reads for rule in request.rules)):
            survey.shared(reads)
    late = [rule for rule in request.rules if rule not in early]
    findings += [f for rule in late for f in sieve.findings(rule, rule.find(survey))]
    return Outcome(
        findings=in_order(findings, request.rules),
        request=request,
        moment=Moment(tx.last_change, tx.now),
        examined={record.number: record.at for record in survey.live},
        types=Counter(record.type for record in survey.live),
        notes=survey.notes,
        dismissed=sieve.dismissed,
        older=sieve.older,
    )


def run_another(curator: Curator, earlier: Outcome, rule: Rule) -> Outcome:
    """The earlier outcome with one more rule, which replaces any of its name."""
    own = run(curator, replace(earlier.request, rules=[rule]))
    rules = [*(r for r in earlier.request.rules if r.name != rule.name), rule]
    findings = [*(f for f in earlier.findings if f.rule != rule.name), *own.findings]
    request = replace(earlier.request, rules=rules)
    return replace(earlier, findings=in_order(findings, rules), request=request)


def in_order(findings: Iterable[Finding], rules: Sequence[Rule]) -> list[Finding]:
    """The gravest first, then by rule, then the largest."""
    place = {rule.name: (SEVERITIES.index(rule.severity), n) for n, rule in enumerate(rules)}
    return sorted(findings, key=lambda f: (place[f.rule], -len(f.members), f.members[0].number))
