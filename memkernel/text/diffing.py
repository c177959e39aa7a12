"""A unified diff in about linear time. difflib's is quadratic if a page changed all over."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

# difflib compares a stretch between two anchors only if the shorter side is no longer than this.
_COMPARED_LINES = 200


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for i, j in _equal_lines(self._old, self._new):
            if blocks and (i - blocks[-1].a == j - blocks[-1].b == blocks[-1].size):
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(Match(i, j, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of the lines that each side has once."""
    in_old, in_new = Counter(old), Counter(new)
    place = {line: j for j, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []
    before: dict[int, int] = {}
    pairs = {place[line]: i for i, line in enumerate(old) if line in place}
    for j in pairs:
        length = bisect_left(ends, j)
        before[j] = ends[length - 1] if length else -1
        ends[length : length + 1] = [j]
    run, j = [], ends[-1] if ends else -1
    while j >= 0:
        run.append((pairs[j], j))
        j = before[j]
    return run[::-1]


def _equal_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    i = j = 0
    for end_i, end_j in (*_anchors(old, new), (len(old), len(new))):
        yield from ((i + a, j + b) for a, b in _between(old[i:end_i], new[j:end_j]))
        if end_i < len(old):
            yield end_i, end_j
        i, j = end_i + 1, end_j + 1


def _between(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    yield from ((n, n) for n in range(head))
    if 0 < shorter - head - tail <= _COMPARED_LINES:
        middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
        for a, b, size in middle.get_matching_blocks():
            yield from ((head + a + n, head + b + n) for n in range(size))
    yield from ((len(old) - n, len(new) - n) for n in range(tail, 0, -1))


def unified(old: Sequence[str], new: Sequence[str]) -> list[str]:
    found = []
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        (_, i, _, j, _), (_, _, end_i, _, end_j) = hunk[0], hunk[-1]
        found.append(f"@@ -{i + (end_i > i)},{end_i - i} +{j + (end_j > j)},{end_j - j} @@")
        for change, i, end_i, j, end_j in hunk:
            found += [(" " if change == "equal" else "-") + line for line in old[i:end_i]]
            found += [f"+{line}" for line in new[j:end_j] if change != "equal"]
    return found
