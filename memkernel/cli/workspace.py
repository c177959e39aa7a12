"""The commands that start JupyterLab."""

import click

COMMANDS: list[click.Command] = []
