"""Auditing."""

from memkernel.front.handle import Handle


class Auditing(Handle):
    pass
