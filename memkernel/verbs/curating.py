"""Changing records in bulk, and looking at the past."""

from memkernel.verbs.spec import Verb

VERBS: tuple[Verb, ...] = ()
