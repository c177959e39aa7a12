"""Keeping IPython from reading syntax into the text of our magics.

Left alone, it turns a final ? into a help request and joins a final backslash to the next line.
Working on tokens, unlike a regular expression, leaves string literals untouched.
"""

import re
import tokenize
from collections.abc import Sequence

from IPython.core.inputtransformer2 import TokenTransformBase

from memkernel.model.magics import MAGICS

_NAMES = "|".join(MAGICS)
_OUR_LINE = re.compile(rf"(?:%time(?:it)?\s[^%]*)?%(?:{_NAMES})\s+\S")
_OUR_CELL = re.compile(rf"\s*%%({_NAMES})(?=\s)(.*)")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


class LiteralMagicLine(TokenTransformBase):
    # Ahead of IPython's own transformers, which start at the same token.
    priority = 0

    def __init__(self, start: tuple[int, int], percent: tuple[int, int]) -> None:
        super().__init__(start)  # type: ignore[no-untyped-call]
        self._line, self._column = percent[0] - 1, percent[1]

    @classmethod
    def find(
        cls, tokens_by_line: Sequence[Sequence[tokenize.TokenInfo]]
    ) -> "LiteralMagicLine | None":
        for line in tokens_by_line:
            tokens = [t for t in line if t.type not in (tokenize.INDENT, tokenize.DEDENT)]
            for at in (0, _after_assignment(tokens)):
                if at < len(tokens) and _opens_our_magic(tokens[at]):
                    return cls(tokens[0].start, tokens[at].start)
        return None

    def transform(self, lines: list[str]) -> list[str]:
        # IPython also splits at separators such as U+2028, which belong to the text.
        last = next(
            (n for n in range(self._line, len(lines)) if lines[n].endswith("\n")), len(lines) - 1
        )
        whole = "".join(lines[self._line : last + 1])
        name, *rest = whole[self._column + 1 :].split(maxsplit=1)
        call = f"get_ipython().run_line_magic({name!r}, {''.join(rest).rstrip()!r})\n"
        return [*lines[: self._line], whole[: self._column] + call, *lines[last + 1 :]]


class LiteralCellBody:
    """Hands over a cell's body before IPython strips what looks like pasted prompts from it."""

    # So IPython skips it when it only asks whether a cell is complete.
    has_side_effects = True

    def __call__(self, lines: list[str]) -> list[str]:
        first = next((n for n, line in enumerate(lines) if line.strip()), 0)
        if not (lines and (match := _OUR_CELL.match(lines[first]))):
            return lines
        arguments = (match[1], match[2].strip(), "".join(lines[first + 1 :]))
        return [f"get_ipython().run_cell_magic{arguments!r}\n"]


def _opens_our_magic(token: tokenize.TokenInfo) -> bool:
    return token.string == "%" and bool(_OUR_LINE.match(token.line, token.start[1]))


def _after_assignment(tokens: Sequence[tokenize.TokenInfo]) -> int:
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token.string in _OPENING) - (token.string in _CLOSING)
        if token.string == "=" and depth == 0:
            return position + 1
    return 0
