"""The `memkernel` command. It only parses, calls and prints."""

from memkernel.cli import agents, team, workspace
from memkernel.cli.commands import main

__all__ = ["main"]

for _command in (*workspace.COMMANDS, *agents.COMMANDS, team.team):
    main.add_command(_command)
