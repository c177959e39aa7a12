"""The objects that users hold. They check who may do what, and pass the work on.

Methods import what they call, since loading all of it would take as long as a first recall.
"""

from memkernel.front.memory import Memory
from memkernel.front.opening import open
from memkernel.front.workspace import Agent

__all__ = ["Agent", "Memory", "open"]
