"""Taking memory out."""

from memkernel.front.handle import Handle


class Exporting(Handle):
    pass
