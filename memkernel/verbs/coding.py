"""Skills and the code graph."""

from memkernel.verbs.spec import Verb

VERBS: tuple[Verb, ...] = ()
