"""Changing records in bulk, and looking at the past."""

from memkernel.verbs.spec import Verb

VERBS: tuple[Verb, ...] = (
    Verb("confirm", "Apply the plan that has this code.", "CODE", lambda m, code: m.confirm(code)),
    Verb("batches", "List the changes that can be undone.", "", lambda m, _: m.batches()),
    Verb("undo", "Take back a batch, keeping later edits.", "CODE", lambda m, code: m.undo(code)),
)
