"""Changing records in bulk, and looking at the past."""

from memkernel.front.handle import Handle


class Curating(Handle):
    pass
