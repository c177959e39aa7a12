"""The objects that users hold. They check who may do what, and pass the work on."""

from memkernel.front.memory import Memory, open
from memkernel.front.workspace import Agent

__all__ = ["Agent", "Memory", "open"]
