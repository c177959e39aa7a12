"""The `memkernel` command. It only parses, calls and prints."""

from memkernel.cli.commands import main

__all__ = ["main"]
