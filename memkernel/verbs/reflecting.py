"""Reflection."""

from memkernel.verbs.spec import Verb

VERBS: tuple[Verb, ...] = ()
