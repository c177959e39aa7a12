"""Telling that an English sentence says again what another said, and nothing more.

Words are compared in order, and only those that cannot change a claim are passed over. So
another tense, number, negation or role makes a new statement, and so does any synonym.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memkernel.text.phrases import phrase_tokens

Words = tuple[str, ...]

_FEWEST_WORDS = 3
_MOST_WORDS = 60
_SHARE_KEPT = 0.6
_PERSONS = frozenset(("i", "we", "you", "user"))
_FILLER = frozenset(
    ("a", "an", "the", "is", "are", "am", "that", "also", "our", "your", "we", "you", "user")
)
# In a memory these mean its speaker. In a reply they mean the agent, whose doings are news.
_SPEAKER = frozenset(("i", "my"))
# A sentence that stops short of one of these says something else.
_TURNING = re.compile(
    r"not?|never|t|if|unless|except|only|but|when(?:ever)?|until|while|once|before|after|or"
    r"|was|were|will|would|should|must|may|might|can|could|needs?|wrong|false"
)
_NOTES = r"(?:(?:my|the|your|our) )?(?:\w+ )?(?:memory|memories|notes?|records?|brief)"
_ATTRIBUTION = re.compile(
    rf"^\W*(?:(?:yes|right|ok(?:ay)?|so|noted|remember|(?:just )?(?:as )?a reminder"
    rf"|(?:according to|based on|from|per) {_NOTES}|{_NOTES} (?:says?|shows?)"
    r"|(?:as )?(?:i (?:recall|remember)|you(?:['’]ve)? (?:\w+ly )?(?:said|mentioned|noted|told me))"
    r"(?: earlier| before)?)\b[\s,:]*)+"
    r"|[(\[][acpt]\d+[)\]]",
    re.IGNORECASE,
)
_MARKUP = frozenset(",:;*`\"“”'’()–—")
_BULLET = re.compile(r"^\s*[-•]\s+")


def _words(tokens: Iterable[str]) -> list[str]:
    return [token for token in tokens if token not in _MARKUP]


def _claim(words: Iterable[str]) -> Words:
    """Without the ending of a plural or a third person."""
    kept = (word for word in words if word not in _FILLER)
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in kept)


def _actives(words: Sequence[str]) -> Iterator[Words]:
    """Reads "logs are stored in S3" as "store logs in S3"."""
    for at in range(1, len(words) - 1):
        if words[at] in ("is", "are") and (verb := words[at + 1]).endswith("ed"):
            rest = (*words[:at], *words[at + 2 :])
            yield from (_claim((verb[:-cut], *rest)) for cut in (1, 2, 3))


class Rewordings:
    """Some sentences, which can be asked for those that only repeat another."""

    def __init__(self, sentences: Iterable[str]) -> None:
        # By their first words: each way to read a sentence, and whether that undoes a passive.
        self._readings: dict[Words, list[tuple[Words, bool, str]]] = defaultdict(list)
        for sentence in sentences:
            plain = _ATTRIBUTION.sub("", _BULLET.sub("", sentence)).strip(" .!\r\n")
            words = _words(phrase_tokens(plain))
            if len(words) > _MOST_WORDS or "?" in sentence:
                continue
            readings = [(_claim(words), False), *((own, True) for own in _actives(words))]
            # What stands before a comma may have been moved there from the end.
            if "," in plain:
                moved = " ".join(reversed(plain.split(",", 1)))
                readings.append((_claim(_words(phrase_tokens(moved))), False))
            for claim, passive in readings:
                if len(claim) >= _FEWEST_WORDS:
                    self._readings[claim[:_FEWEST_WORDS]].append((claim, passive, sentence))

    def of(self, tokens: Sequence[str]) -> Iterator[str]:
        """Those that repeat the statement with these tokens, or most of it from its start."""
        words = _words(tokens[tokens[0] in "-•" :])
        whole = _claim(word for word in words if word not in _SPEAKER)
        for claim, passive, sentence in self._readings.get(whole[:_FEWEST_WORDS], ()):
            if (
                whole[: len(claim)] == claim
                and len(claim) >= _SHARE_KEPT * len(whole)
                and not any(map(_TURNING.fullmatch, whole[len(claim) :]))
                # After "Deploy the site", "The site is deployed" is news.
                and (not passive or words[0] in _PERSONS)
                # Nor does an answer repeat its question.
                and words[0] not in ("is", "are")
            ):
                yield sentence
