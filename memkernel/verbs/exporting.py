"""Taking memory out."""

from memkernel.verbs.spec import Verb

VERBS: tuple[Verb, ...] = ()
