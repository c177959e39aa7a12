"""Reflection."""

from memkernel.front.handle import Handle


class Reflecting(Handle):
    pass
