"""One spelling for text that differs only in case or Unicode form.

Tombstones hash what these functions return, so their output is part of the store format.
"""

import re
import unicodedata
from itertools import islice

import regex

# Hangul has spaces, but particles attach to the word, so it is matched by substring too.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+"
# The token for a dot that ends a sentence, so that ".env" is not found in "Done. Env is set".
FULL_STOP = "。"

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}|\x1b\[[0-9;]{0,30}[mK]")
_TOKEN = regex.compile(rf"{WORD}|\S", regex.V1)
# The same rule, for the standard library's faster engine.
_ASCII_TOKEN = re.compile(r"[a-z0-9]+|\S", re.ASCII)
_FULL_STOP = re.compile(r"\.(?!\S)")
# Normalising takes time quadratic in a run of combining marks, and no script stacks this many.
# The two half-width voicing signs become such marks.
_PILED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_SPACED_WORD = regex.compile(WORD, regex.V1)
_UNSPACED_LETTER = regex.compile(rf"[{UNSPACED}]")
_TYPOGRAPHY = (
    dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    # Normalising would otherwise turn 10² into 102.
    | {raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    # Normalising does the same, but one of these makes it slow on all of a Chinese text.
    | dict(zip("，！？：；（）\u3000", ",!?:;() ", strict=True))
)
_TYPOGRAPHIC = re.compile(f"[{''.join(_TYPOGRAPHY)}]")


def visible(text: str) -> str:
    """Drop zero-width and other invisible characters, and a terminal's colour codes."""
    return text if text.isascii() and "\x1b" not in text else _INVISIBLE.sub("", text)


def unpiled(text: str) -> str:
    """Text that is safe to normalise."""
    return text if text.isascii() else _PILED_MARKS.sub(r"\1", text)


def fold(text: str) -> str:
    """Remove differences of case, Unicode form and typography. Accents are kept."""
    if text.isascii():
        return visible(text).lower()
    plain = _TYPOGRAPHIC.sub(lambda mark: _TYPOGRAPHY[mark[0]], unpiled(visible(text)))
    plain = unicodedata.normalize("NFKC", plain)
    # Case folding gives the Turkish İ a combining dot that nobody types.
    return unicodedata.normalize("NFKC", plain.casefold()).replace("i\u0307", "i")


def tokens(text: str) -> list[str]:
    """Folded words, single letters of unspaced scripts, and single marks of punctuation."""
    folded = _FULL_STOP.sub(FULL_STOP, fold(text))
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(folded)


def has_words(text: str, count: int) -> bool:
    """At least so many, in any script; two letters of an unspaced script count as one."""
    spaced = sum(1 for _ in islice(_SPACED_WORD.finditer(text), count))
    return spaced == count or spaced + len(_UNSPACED_LETTER.findall(text)) // 2 >= count


def statement(text: str) -> str:
    """The form in which two wordings count as the same statement."""
    words = fold(text).split()
    if words:
        # A lone dot is an argument, as in "git add .".
        words[-1] = words[-1].rstrip(".!。") or words[-1]
    return " ".join(words)
