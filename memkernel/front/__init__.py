"""The objects that users hold. They check who may do what, and pass the work on."""

from memkernel.front.handle import Agent
from memkernel.front.memory import Memory, open

__all__ = ["Agent", "Memory", "open"]
