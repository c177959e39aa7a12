"""Reading a question: its terms, whom and when it names, and what must match to the letter."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from memkernel.model.clock import Clock, to_micros
from memkernel.search.dates import find_dates
from memkernel.search.english import FILLERS
from memkernel.search.names import Named
from memkernel.search.terms import query_terms

_ASKS_TIME = re.compile(
    r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b", re.IGNORECASE
)
_PROPER = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`')
_IDENTIFIER = re.compile(
    r"^--\w|\w[_./\\:@=]+\w|[^\W\d]-?\d|\d[^\W\d]+\d|[a-z][A-Z]\w*[a-z]|\w(?:\+\+|#)"
)
_EDGES = "?!.,;:()[]{}<>\"'`“”"
_MOST_TERMS = 256
_MOST_LITERALS = 8


@dataclass(frozen=True)
class Query:
    terms: list[str]
    # What a local model embeds. Other embedders are given the query as it was typed.
    meaning: str
    # Who is asked about.
    speakers: list[int]
    name_terms: list[str]
    spans: list[tuple[int, int]]
    date_terms: list[str]
    # Terms of capitalised words in mid-sentence, other than speakers' names.
    proper_terms: list[str]
    asks_time: bool
    whole: str | None
    literals: list[str]

    @property
    def shown_terms(self) -> list[str]:
        """The terms to highlight."""
        return [*self.terms, *self.name_terms, *self.date_terms]


def parse(text: str, named: Named, clock: Clock, years: Sequence[int]) -> Query:
    dates, undated = find_dates(text, clock.now().astimezone(clock.zone).date(), years)
    speakers, only_names, name = named
    every = query_terms(text)
    dated = set(every) - set(query_terms(undated)) if dates else set()
    name_terms = query_terms(" ".join(only_names or [name]))
    terms = [t for t in every if t not in dated and not (only_names and t in name_terms)]

    def micros(day: datetime) -> int:
        return to_micros(day.replace(tzinfo=clock.zone))

    return Query(
        terms=(terms or every)[:_MOST_TERMS],
        meaning=to_embed(text, named),
        speakers=speakers,
        name_terms=name_terms,
        spans=[
            (
                micros(datetime.combine(a, time())),
                micros(datetime.combine(b, time()) + timedelta(1)),
            )
            for a, b in dates
        ],
        date_terms=sorted(dated)[:_MOST_TERMS],
        proper_terms=[
            term for term in query_terms(" ".join(_PROPER.findall(text))) if term in terms
        ],
        asks_time=bool(_ASKS_TIME.search(text)),
        whole=text if len(every) > 1 or " " in text.strip() else None,
        literals=_literals(text),
    )


def to_embed(text: str, named: Named) -> str:
    """People do not speak of themselves by name; and each token dropped saves the model time."""
    words: list[str] = []
    names = named.certain
    for word in text.split():
        bare = word.strip("?!.,;:")
        if names and bare in names:
            bare = "you"
        elif names and (
            bare in ("his", "her") or bare.replace("’", "'").removesuffix("'s") in names
        ):
            bare = "your"
        if words[-1:] == ["you"] and bare in ("you", "your"):
            words.pop()
        if bare and bare.lower() not in FILLERS:
            words.append(bare)
    # A query that is only a name is about that name.
    return " ".join(words) if set(words) - {"you", "your"} else text


def _literals(text: str) -> list[str]:
    quoted = [next(filter(None, match.groups())) for match in _QUOTED.finditer(text)]
    words = (re.sub(r"['’]s$", "", word.strip(_EDGES)) for word in _QUOTED.sub(" ", text).split())
    found = dict.fromkeys([*quoted, *filter(_IDENTIFIER.search, words)])
    return list(found)[:_MOST_LITERALS]
