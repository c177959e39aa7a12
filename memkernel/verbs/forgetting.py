"""Forgetting, receipts and verification."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import ID
from memkernel.model.spaces import split_id
from memkernel.model.views import Message, Shown, counted
from memkernel.verbs.spec import Option, Verb, split_ids

if TYPE_CHECKING:
    from memkernel.curation.forget_plans import Plan
    from memkernel.front import Memory

_DECISIONS = ("keep", "erase", "redact")


def _alone(text: str, options: dict[str, Any], name: str, *allowed: str) -> None:
    if text.strip() or options.keys() - {name, *allowed}:
        others = "".join(f", --{option}" for option in allowed)
        raise BadInput(f"--{name} takes a plan's code{others} and nothing else.")


def _forget(memory: Memory, text: str, **options: Any) -> Shown:
    if "confirm" in options:
        _alone(text, options, "confirm", "reason")
        if "reason" in options:
            return memory.forget(plan=options["confirm"]).apply(reason=options["reason"])
        return memory.confirm(options["confirm"])
    if "unblock" in options:
        _alone(text, options, "unblock")
        return Message(f"Lifted {counted(memory.unblock(options['unblock']), 'tombstone')}.")
    review = options.pop("review", False)
    if "plan" in options:
        _alone(text, options, "plan", *_DECISIONS, "reason", "passage")
        plan = _decide(memory, **options)
    elif stray := options.keys() & {*_DECISIONS, "reason", "passage"}:
        raise BadInput(f"--{min(stray)} changes a plan. Preview first, then add --plan CODE.")
    else:
        plan = _preview(memory, text, **options)
    return plan.review() if review else plan


def _preview(
    memory: Memory,
    text: str,
    phrase: bool = False,
    prompt: bool = False,
    no_block: bool = False,
    path: Sequence[str] | None = None,
    **options: Any,
) -> Plan:
    options |= {"block": not no_block, "paths": path}
    ids = split_ids(text)
    if prompt:
        if ids:
            raise BadInput("--prompt asks for the phrases. Remove the text after it.")
        return memory.forget(memory.subject(), **options)
    if not phrase and re.match(rf"(?:{ID.pattern}[\s,]+)+#", text):
        raise BadInput("A magic's line has no comments. Remove the #, or put --phrase first.")
    if ids and not phrase and all(ID.fullmatch(split_id(id_)[1]) for id_ in ids):
        try:
            return memory.forget(ids, **options)
        except NotFound as error:
            raise NotFound(f"{error} If those are words, put --phrase before them.") from None
    if ids or phrase:
        options["phrase"] = text
    return memory.forget(**options)


def _decide(
    memory: Memory,
    plan: str,
    reason: str | None = None,
    passage: str | None = None,
    **decisions: Sequence[str],
) -> Plan:
    if len(decisions) > 1:
        raise BadInput("Each decision gives the plan a new code. Give one kind at a time.")
    if passage is not None and "redact" not in decisions:
        raise BadInput("--passage goes with --redact. Name the record to cut it from.")
    if reason is not None and "keep" not in decisions:
        raise BadInput("--reason goes with --keep or --confirm. Add one, or drop it.")
    own = memory.forget(plan=plan)
    if "keep" in decisions:
        return own.keep(decisions["keep"], reason=reason)
    if "redact" in decisions:
        return own.redact(decisions["redact"], passage=passage)
    return own.erase(decisions["erase"]) if decisions else own


def _receipt(memory: Memory, code: str, save: str | None = None) -> Shown:
    receipt = memory.receipt(code)
    return Message(f"Wrote {receipt.save(save)}.") if save else receipt


def _verify(memory: Memory, text: str, path: Sequence[str] | None = None, **options: Any) -> Shown:
    # A cell's body, or standard input, has a phrase on each line.
    phrases = [line for line in text.splitlines() if line.strip()] or None
    return memory.verify(phrases, paths=path, **options)


_PATH = Option("path", "Search this file or folder too. Repeat for more.", "PATH", many=True)

VERBS = (
    Verb(
        "forget",
        "Preview the erasure of some ids or of a phrase. Only --confirm erases.",
        "[IDS or TEXT]",
        _forget,
        (
            Option("confirm", "Apply the plan that has this code.", "CODE"),
            Option("prompt", "Ask for names, addresses and numbers at a hidden prompt."),
            Option("scope", "Only in this scope. With no phrase, all of it.", "SCOPE", many=True),
            Option("source", "Everything from this source.", "SOURCE", many=True),
            Option("phrase", "The text is a phrase, even if it looks like ids."),
            _PATH,
            Option("no-block", "Let the phrase be stored again later."),
            Option("review", "In a notebook, show the plan as a widget."),
            Option("plan", "Show the waiting plan that has this code, or change it.", "CODE"),
            Option("erase", "With --plan: erase this record, or tick this match.", "ID", many=True),
            Option("redact", "With --plan: cut only sentences from this record.", "ID", many=True),
            Option("passage", "With --redact: cut the sentences that hold this.", "TEXT"),
            Option("keep", "With --plan: keep this record, or untick this match.", "ID", many=True),
            Option("reason", "With --keep or --confirm: why, for the receipt.", "TEXT"),
            Option("unblock", "Lift the tombstones of the plan that has this code.", "CODE"),
        ),
    ),
    Verb(
        "receipt",
        "Show a forget's receipt.",
        "CODE",
        _receipt,
        (Option("save", "Write it to this JSON file.", "PATH"),),
    ),
    Verb("receipts", "List the receipts.", "", lambda memory, _: memory.receipts()),
    Verb(
        "verify",
        "Search the store and every known file for a phrase, which it asks for if not given.",
        "[TEXT]",
        _verify,
        (
            _PATH,
            Option("receipt", "Check that this code or saved receipt is in the chain.", "PATH"),
        ),
        lambda result, options: int(not result.clean),
    ),
)
