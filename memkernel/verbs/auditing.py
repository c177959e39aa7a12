"""Auditing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.views import Shown
from memkernel.verbs.exporting import OVERWRITE
from memkernel.verbs.spec import FILTERS, Option, Verb, split_ids, whole_number

if TYPE_CHECKING:
    from memkernel.audit.result import Audit
    from memkernel.front import Memory

# An error exits with 1 and a mistyped option with 2, and a scheduled job must tell them apart.
FINDINGS_STATUS = 3
_SEVERITIES = ("high", "medium", "low")
_REMEDIES = {
    "retire": "Retire this rule's records. A group of copies keeps one.",
    "merge": "Merge each group that this rule found.",
    "resolve": "Settle this rule's conflicts. Needs --keep.",
    "rescope": "Move this rule's records to where they apply.",
    "forget": "Erase this rule's records, in a plan of its own.",
}

_RULE = Option("rule", "Only this rule, as in exact-copies.", "RULE", many=True)
_SELECTION = (
    _RULE,
    Option("skip", "Leave this rule out.", "RULE", many=True),
    Option("prompt", "A prompt file, whose restatements are found.", "PATH", many=True),
    *(option for option in FILTERS if option.name in ("scope", "source")),
    Option("since", "Only what is new since this time, or this batch's code.", "TIME"),
    Option("stale-after", "When an atom counts as long unverified. Default: 180d.", "TIME"),
    Option("judge", "An inference model, by name or folder, to find free paraphrases.", "MODEL"),
)


def _run(memory: Memory, prompt: Sequence[str] | None = None, **options: Any) -> Audit:
    return memory.audit(prompts=prompt, **options)


def _audit(
    memory: Memory,
    _: str,
    fail_on: str | None = None,
    report: str | None = None,
    no_text: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> Audit:
    if fail_on:
        limits.checked_choice(fail_on, "severity", _SEVERITIES)
    if (no_text or overwrite) and not report:
        raise BadInput("--no-text and --overwrite are about the report. Give --report PATH too.")
    audit = _run(memory, **options)
    if report:
        saved = audit.save(report, text=not no_text, overwrite=overwrite)
        audit.outcome.notes.extend([f"Saved the report as {saved.path}.", *saved.notes])
    return audit


def _exit_status(audit: Audit, options: dict[str, Any]) -> int:
    return FINDINGS_STATUS if "fail_on" in options and audit.at_least(options["fail_on"]) else 0


def _dismiss(memory: Memory, ids: str, **options: Any) -> Shown:
    if "rule" not in options:
        raise BadInput("audit dismiss needs --rule, as in: audit dismiss --rule conflicts a17")
    if not (found := _run(memory, **options).findings(ids=split_ids(ids) if ids else None)):
        raise NotFound("No such finding is open. Run the audit with this --rule to see them.")
    return found.dismiss()


def _review(memory: Memory, _: str, **options: Any) -> Shown:
    drawn = {n: whole_number(options.pop(n), n) for n in ("sample", "seed") if n in options}
    return _run(memory, **options).review(**drawn)


def _plan(
    memory: Memory, ids: str, keep: Sequence[str] = (), reviewed: bool = False, **options: Any
) -> Shown:
    remedies = {name: options.pop(name) for name in _REMEDIES if name in options}
    kept = split_ids(" ".join(keep))
    audit = _run(memory, **options).findings(ids=split_ids(ids) if ids else None)
    return audit.plan(
        **remedies, keep=kept[0] if len(kept) == 1 else kept or None, reviewed=reviewed
    )


VERBS: tuple[Verb, ...] = (
    Verb(
        "audit",
        "Find copies, conflicts, secrets and stale records. Changes nothing.",
        "",
        _audit,
        (
            *_SELECTION,
            Option("dismissed", "Show dismissed findings too."),
            Option("report", "Save the result as one HTML file.", "PATH"),
            Option("no-text", "Keep memory text out of the report."),
            OVERWRITE,
            Option(
                "fail-on",
                f"Make the command exit with {FINDINGS_STATUS} on a finding this grave.",
                "SEVERITY",
                choices=_SEVERITIES,
            ),
        ),
        _exit_status,
    ),
    Verb(
        "audit plan",
        "Preview the remedies of all findings, or of those that hold these ids.",
        "[IDS]",
        _plan,
        (
            *(Option(name, help_, "RULE", many=True) for name, help_ in _REMEDIES.items()),
            Option(
                "keep", "The record of a group that stays: ID, oldest or newest.", "ID", many=True
            ),
            Option("reviewed", "Plan what reviews have ticked."),
            *_SELECTION,
        ),
    ),
    Verb(
        "audit review",
        "Go through the findings from the keyboard. Outside a notebook, show the progress.",
        "",
        _review,
        (
            Option("sample", "Only this many of the flagged records and groups, at random.", "N"),
            Option("seed", "Which sample. Default: 0.", "N"),
            *_SELECTION,
        ),
    ),
    Verb(
        "audit dismiss",
        "Stop raising a rule's findings, or those that hold these ids.",
        "[IDS]",
        _dismiss,
        _SELECTION,
    ),
    Verb(
        "audit reopen",
        "Take back dismissals and review decisions.",
        "[IDS]",
        lambda memory, ids, **options: memory.reopen_findings(split_ids(ids) or None, **options),
        (_RULE,),
    ),
)
