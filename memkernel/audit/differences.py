"""Where two wordings differ."""

import re
from difflib import SequenceMatcher

_PIECE = re.compile(r"[A-Za-z\dÀ-ɏЀ-ӿ]+|\S")
# Matching takes time quadratic in the length.
_MOST_PIECES = 400


def differing_spans(text: str, other: str) -> list[tuple[int, int]]:
    """The stretches of `text` that `other` does not have in the same place."""
    ours, theirs = (list(_PIECE.finditer(t))[:_MOST_PIECES] for t in (text, other))
    first, second = ([match[0] for match in pieces] for pieces in (ours, theirs))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return [
        (ours[start].start(), ours[end - 1].end())
        for change, start, end, _, _ in matcher.get_opcodes()
        if change in ("replace", "delete")
    ]
