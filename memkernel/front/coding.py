"""Skills and the code graph."""

from memkernel.front.handle import Handle


class Coding(Handle):
    pass
