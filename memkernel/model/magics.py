"""The names of the magics, which both the kernel and the cleaning of notebooks must know."""

MAGICS = ("recall", "remember", "forget", "memory", "commitments", "wiki", "graph", "audit")
