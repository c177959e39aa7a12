"""What capture needs to know of a cell: whose it is, its shell commands, and how it failed."""

import ast
import os
import re
import traceback
from collections.abc import Iterator, Mapping
from types import FunctionType, MethodType
from typing import Any

from memkernel.model.magics import MAGICS
from memkernel.reflection.failures.pitfalls import error_line
from memkernel.text.secrets import mask_values

_NAMES = "|".join(MAGICS)
# Wider than need be, and it does not parse: a mistyped forget holds its phrase too.
_OURS = re.compile(
    rf"memkernel|%(?:{_NAMES})\b|magic\(['\"](?:{_NAMES})['\"]"
    r"|\.(?:remember|recall|forget|why_not|unblock|verify|subject|propose_forget|plan_correct)\s*\("
    r"|\b(?:mem|memory)\.\w+\("
)
_NAME = re.compile(r"[^\W\d]\w*")
_SHELLS = ("bash", "sh", "zsh")
_INSTALLERS = ("pip", "conda", "mamba", "uv")


def is_ours(source: str, variables: Mapping[str, Any]) -> bool:
    """Whether it calls on memkernel, by whatever name."""
    if _OURS.search(source):
        return True
    values = (variables[name] for name in variables.keys() & set(_NAME.findall(source)))
    owners = (own if type(own) in (FunctionType, MethodType) else type(own) for own in values)
    return any(str(getattr(own, "__module__", "")).startswith("memkernel.") for own in owners)


def _command(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments)
        ):
            match method, [own.value for own in arguments if isinstance(own, ast.Constant)]:
                case "system", [str(command)]:
                    return command
                # With options, such as --bg, a script's status is not known.
                case "run_cell_magic", [name, "", str(body)] if name in _SHELLS:
                    return body.strip()
                case "run_line_magic", [str(name), str(line)] if name in _INSTALLERS:
                    return f"{name} {line}"
    return None


def shell_commands(tree: ast.Module) -> tuple[list[str], bool]:
    """Those that the cell is sure to reach, as typed, and whether it has nothing else."""
    found = [command for statement in tree.body if (command := _command(statement))]
    return found, len(found) == len(tree.body)


def described(error: BaseException, variables: Mapping[str, Any]) -> str:
    """The line by which an error is stored, and found again."""
    try:
        message = str(error)
    except Exception:
        message = ""
    line = f"{type(error).__name__}: {message}" if message.strip() else type(error).__name__
    return error_line(mask_values(line, os.environ, variables))


def failing_line(error: BaseException, source: str, variables: Mapping[str, Any]) -> str:
    """The cell's own line on the way to the error."""
    lines = source.lstrip("\n").splitlines()
    own: Iterator[int] = (
        number
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is variables
    )
    number = next(own, 0)
    return lines[number - 1] if 0 < number <= len(lines) else ""
