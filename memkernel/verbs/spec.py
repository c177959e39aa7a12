"""What a verb is, and the options that many share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.filters import ANY_KIND
from memkernel.model.records import STATUSES, TYPES
from memkernel.model.views import Shown

if TYPE_CHECKING:
    from memkernel.front import Memory


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    # What stands for the value in help. A flag has none.
    value: str = ""
    many: bool = False
    choices: Sequence[str] = ()
    # A cell magic's body is its value, and so is standard input if it is given as -.
    body: bool = False

    @property
    def flag(self) -> str:
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name}"

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_")


# Every verb takes it.
SPACE = Option("space", "Work in this space alone. Default: your own.", "NAME")


def in_space(memory: Memory, options: dict[str, Any]) -> Memory:
    return memory.space(options[SPACE.name]) if SPACE.name in options else memory


@dataclass(frozen=True)
class Verb:
    # One word, or two for a verb of a group, as in "wiki edit".
    name: str
    summary: str
    # What the rest of the line is: TEXT, QUERY, PATH, ID, IDS, or nothing. Brackets: optional.
    operand: str
    action: Callable[..., Shown]
    options: Sequence[Option] = ()
    # The command's exit status, given the result and the options.
    exit_status: Callable[[Any, dict[str, Any]], int] = lambda result, options: 0

    @property
    def takes_prose(self) -> bool:
        return "TEXT" in self.operand or "QUERY" in self.operand

    def run(self, memory: Memory, text: str, options: dict[str, Any]) -> Shown:
        self.check_operand(text)
        own = {name: value for name, value in options.items() if name != SPACE.name}
        result = self.action(there := in_space(memory, options), text, **own)
        space = there._access.store.space
        # The next line that is typed will not be in that space.
        return result if space == memory._access.store.space else result.from_outside(space.name)

    def check_operand(self, text: object) -> None:
        if not isinstance(text, str):
            return  # A value from a variable, which the library checks.
        if text.strip() and not self.operand:
            raise BadInput(f"{self.name} takes only options. Remove the rest.")
        if not text.strip() and self.operand and not self.operand.startswith("["):
            raise BadInput(f"{self.name} needs {self.operand} after its options.")


def split_ids(text: str) -> list[str]:
    return text.replace(",", " ").split()


def whole_number(typed: Any, name: str) -> Any:
    if isinstance(typed, str) and not (typed.isascii() and typed.isdigit() and len(typed) < 19):
        raise BadInput(f"{name} must be a whole number, not {typed!r}.")
    return int(typed)


LABEL_FILTERS = (
    Option("type", "Only records of this type.", "TYPE", many=True, choices=TYPES),
    Option("kind", "Only atoms or pages of this kind.", "KIND", many=True, choices=ANY_KIND),
    Option("scope", "Only this scope: global, project, host, or a name.", "SCOPE", many=True),
    Option("tag", "Only records with this tag.", "TAG", many=True),
    Option("speaker", "Only what this speaker said.", "NAME", many=True),
    Option("source", "Only records from this source.", "SOURCE", many=True),
    Option(
        "status",
        "Only this status. Default: current and contested.",
        "STATUS",
        many=True,
        choices=(*STATUSES, "all"),
    ),
)
PERIOD = (
    Option("since", "From this time on: 2026-03-01, yesterday, 30d.", "TIME"),
    Option("until", "Up to this time. A date includes its whole day.", "TIME"),
)
FILTERS = (
    *LABEL_FILTERS,
    *PERIOD,
    Option("known-at", "What the store held at this time. A date means its start.", "TIME"),
    Option("valid-at", "What was true at this time. A date means its start.", "TIME"),
)


def numbered(options: dict[str, Any], *names: str) -> dict[str, Any]:
    """The options, with these read as whole numbers."""
    return options | {n: whole_number(options[n], f"--{n}") for n in names if n in options}


NEARBY_SCOPES = Option("scope", "Default: global, this host and this project.", "SCOPE", many=True)
