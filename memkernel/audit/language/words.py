"""Cutting a statement into words, with one spelling for each meaning, amount and date."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import regex
import Stemmer

from memkernel.audit.language import lexicon
from memkernel.search.english import BASE_FORMS, MONTHS
from memkernel.text.folding import UNSPACED, fold, visible

NOT = "not"
VALUES = ("number", "date")
# A word that opens a sentence may be a name.
NAMES = ("name", "opening")
# A mW is not a MW, nor a Mb a MB.
CASED_UNIT = r"(?:m[A-Z][a-z]?|[KMGT]b(?:ps)?|[MG])"


class Word(NamedTuple):
    # What it means. Glue, such as an article or a comma, has no term.
    term: str
    # As written, folded.
    form: str
    # plain, name, code, number, date, marker, not or symbol; for glue, the part that it plays.
    kind: str
    stem: str = ""
    past: bool = False


_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--[{UNSPACED}]]"
_PIECE = regex.compile(
    r"(?i:[ap]\.m\.|°[cf]\b|o'clock)|[<>!=~]=|[-=]>|&&"
    # A sign, a dash or a dot in front belongs to a number, a flag or a path.
    rf"|(?:(?<!{_LETTER})[-+~./!]{{1,3}})?{_LETTER}+(?:(?:[-./:@\\']+|(?<=\d),(?=\d)){_LETTER}+)*"
    r"(?:\+\+?|#|(?<=\b[A-Z])-)?|\S",
    regex.V1,
)
_FRAMING = re.compile(
    r"(?:(?:[-*•>✅✔📌📝💡]|#{1,6}) +|\[?(?:nb|fyi|btw|reminder|remember|important|update|context"
    r"|noted|confirmed|saved|info|again|also|observation|learned|learnt|insight|ps|recap"
    r"|(?:user |stored |key |known )?(?:preference|fact|note|memory)|just so you know|in short"
    r"|correction|key point|takeaway|to recap|to be clear|once again"
    r"|for the record|for reference|by the way|heads[ -]up"
    r"|(?:just )?(?:a |as a )?(?:quick )?(?:reminder|note)(?: to self)?"
    r"|as (?:\w+ )?(?:noted|mentioned|discussed|stated)(?: earlier| before)?)(?:\]|[:,]| [-–—]) +"
    r"|(?:please )?(?:note|remember|(?:keep|bear) in mind|it(?: is|'s) worth noting"
    r"|(?:do not|don't) forget|it turns out|(?:i |we )?(?:learned|learnt|noted|found out)"
    r"|(?:the )?user (?:said|says|mentioned|noted|stated|confirmed|told me)) that +"
    r"|(?:the )?user (?:said|says|mentioned|noted|stated): +)+",
    re.IGNORECASE,
)
_REPORTED = re.compile(
    r"^(?:the )?user (?:said|says|mentioned|noted|stated|shared)(?: that)? (?:they|he|she) ",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r"(?:[,.] | \()(?:confirmed|noted|again|fyi|btw|by the way|for the record|duplicate|copy|too"
    r"|as (?:noted|mentioned|discussed)(?: earlier| before| above)?)\)?\.?$"
    r"| ?[🙂😊😀👍✅✔]\ufe0f?$",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(r"(?<!\S)([*_])([A-Za-z][A-Za-z ]{0,80}?)\1(?=[\s.,]|$)")
_AMOUNT = re.compile(r"([-+]?(?:\d{1,3}(?:,\d{3})+|0|[1-9]\d{0,17})(?:\.\d{1,9})?)-?([^\W\d_]*)")
_SIGNED_MONEY = re.compile(r"(?<!\w)([-+])([$€£¥])(?=\d)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(am|pm)?")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DAY = re.compile(r"([0-3]?\d)(?:st|nd|rd|th)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MONTHS = {name: n for n, month in enumerate(MONTHS, 1) for name in (month, month[:3])}
_GLUE = {word: kind for kind, words in lexicon.GLUE.items() for word in words}
_PUNCTUATION = (
    dict.fromkeys(",()-、", "comma") | dict.fromkeys(".;!。", "stop") | {":": "be", "&": "and"}
)
_HALVES = {"in the morning": "am", "in the afternoon": "pm", "in the evening": "pm"}
_PERIODS = {
    "hour": "hourly",
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "year": "yearly",
}
_MAY_OPEN_VALUE = frozenset((*VALUES, "symbol"))
_QUOTES = frozenset("\"'`[]")
_TYPOGRAPHY = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
_NOT_PAST = ("speed", "need", "feed", "seed", "red", "bed", "embed", "hundred", "exceed", "proceed")

_INFLECTION = re.compile(r"(?:i?ngs?|ed|ies|(?<=..)y|es?|(?<![su])s)$")
_BASE_FORMS = BASE_FORMS | {"has": "have", "had": "have", "are": "is", "am": "is", "prs": "pr"}
_BASE_FORMS |= {"lent": "lend", "dealt": "deal", "woken": "wake", "dbs": "db", "ids": "id"}
_PAST_FORMS = {*BASE_FORMS, "lent", "dealt", "woken"} - {
    "goes",
    "children",
    "people",
    "men",
    "women",
}

_snowball = Stemmer.Stemmer("english", 0).stemWord


def family_of(form: str) -> str:
    """What "product" and "production" share."""
    return str(_snowball(form))


def stem(form: str) -> str:
    """A word without its inflection. Its other endings stay: nearly is not near."""
    form = _BASE_FORMS.get(form, form)
    if len(form) > 6:
        form = form.replace("iz", "is")
    root = family_of(form)
    ending = _INFLECTION.sub("", form[len(root) :])
    return root + ending if len(ending) > 1 else root


def _stems(phrase: str) -> tuple[str, ...]:
    return tuple(map(stem, phrase.split()))


_MEANINGS = {
    _stems(entry): " ".join(_stems(first))
    for first, *rest in lexicon.SYNONYMS
    for entry in (first, *rest)
} | {_stems(phrase): noun for phrase, noun in lexicon.AGENT_PHRASES.items()}
_REWRITES = {_stems(phrase): plain.split() for phrase, plain in lexicon.REWRITES.items()}
_PHRASES = {phrase for phrase in _MEANINGS if len(phrase) > 1} | _REWRITES.keys()
_OPENINGS = {phrase[:2] for phrase in _PHRASES}
_LONGEST_PHRASE = max(map(len, _PHRASES))


def term_of(form: str) -> str:
    root = stem(form)
    return _MEANINGS.get((root,), root)


def is_adverb(word: Word) -> bool:
    return word.form.endswith("ly") or word.term.endswith(("ly", "li"))


def is_listed(word: Word) -> bool:
    return (word.stem,) in _MEANINGS


def terms_of(forms: frozenset[str]) -> frozenset[str]:
    return frozenset(map(term_of, forms))


def _plain(form: str) -> Word:
    root = stem(form)
    if kind := _GLUE.get(form):
        return Word("", form, kind, root, form in lexicon.PAST)
    if form in lexicon.NEGATIONS:
        return Word(NOT, form, NOT, form)
    if form in lexicon.NUMBERS:
        return Word(str(lexicon.NUMBERS[form]), form, "number", form)
    if spelled := lexicon.TIMES.get(form) or lexicon.ORDINALS.get(form):
        return Word(spelled, form, "number", form)
    day = form.removesuffix("s")
    if day in lexicon.WEEKDAYS or form in lexicon.RELATIVE_DAYS:
        return Word(day, form, "date", root)
    if form in MONTHS and form != "may":
        return Word(form, form, "date", root)
    term = term_of(form)
    past = (form.endswith("ed") and form not in _NOT_PAST) or (form in _PAST_FORMS)
    return Word(term, form, "marker" if term in _MARKERS else "plain", root, past)


_MARKERS = terms_of(lexicon.MARKERS)


def _amount(value: Decimal, unit: str = "") -> str:
    base, factor = lexicon.UNITS.get(unit, (unit, "1"))
    return f"{(value * Decimal(factor)).normalize():f} {base}".rstrip()


def _unit_name(written: str) -> str:
    return written if written != "mL" and re.fullmatch(CASED_UNIT, written) else fold(written)


def _clock(written: str) -> str | None:
    match = _CLOCK.fullmatch(written)
    if not match or not (match[2] or match[3]):
        return None
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return f"{hour:02}:{match[2] or '00'}"


def _numeric(piece: str, form: str) -> Word:
    if _ISO_DAY.fullmatch(form):
        return Word(form, form, "date")
    if clock := _clock(form):
        return Word(clock, form, "date")
    if match := _AMOUNT.fullmatch(piece):
        digits, unit = match[1].replace(",", ""), _unit_name(match[2])
        if unit in lexicon.MULTIPLES:
            return Word(_amount(Decimal(digits) * lexicon.MULTIPLES[unit]), form, "number")
        if unit in lexicon.UNITS:
            return Word(_amount(Decimal(digits), unit), form, "number")
        # Bare digits stay as written: version 3.10 is not 3.1.
        return Word(digits + unit, form, "number")
    is_number = form.removeprefix("v").lstrip("+-.")[:1].isdigit()
    return Word(
        form.removeprefix("v") if is_number else form, form, "number" if is_number else "code"
    )


def _read_piece(piece: str, *, opens: bool) -> Iterator[Word]:
    form = fold(piece := lexicon.ALIASES.get(piece, piece))
    head, apostrophe, ending = piece.rpartition("'")
    ending = ending.lower()
    if form == "cannot":
        yield from map(_plain, ("can", "not"))
    elif apostrophe and ending == "t" and form.endswith("n't"):
        yield from map(_plain, (lexicon.NEGATED_STEMS.get(form[:-3], form[:-3]), "not"))
    elif head and (ending == "s" or ending in lexicon.CONTRACTIONS):
        yield from _read_piece(head, opens=opens)
        is_verb = head.lower() in ("it", "he", "she", "that", "there", "what", "who")
        verb = lexicon.CONTRACTIONS.get(ending, "is" if is_verb else "")
        yield _plain(verb) if verb else Word("", "'s", "owner")
    elif form in _PUNCTUATION:
        yield Word("", form, _PUNCTUATION[form])
    elif form in ("a.m.", "p.m.", "o'clock"):
        yield _plain(form.replace(".", ""))
    elif any(map(str.isdigit, form)):
        yield _numeric(piece, form)
    elif (rate := piece.partition("/"))[0].isalpha() and rate[2] in lexicon.UNITS:
        yield _word(rate[0], fold(rate[0]), opens=opens)
        yield from map(_plain, ("per", rate[2]))
    elif "-" in piece and all(map(str.isalpha, parts := piece.split("-"))):
        for part in parts:
            yield from _read_piece(part, opens=opens)
    elif not regex.fullmatch(r"[\p{L}\p{M}']+", form):
        # The case of a flag matters: -r is not -R.
        term = piece if piece.startswith("-") else form
        yield Word(term, form, "code" if any(map(str.isalpha, form)) else "symbol", form)
    else:
        yield _word(piece, form, opens=opens)


def _word(piece: str, form: str, *, opens: bool) -> Word:
    word = _plain(form)
    if piece == form or word.kind == "date" or piece in ("I", "User"):
        return word
    if _unit_name(piece) != form:
        return Word(piece, piece, "code")
    if form == "may" and not opens:
        return Word(form, form, "date", form)
    if word.kind != "plain":
        # Plan A, the IT desk. A capital that opens a sentence, or shouts NOT, means nothing.
        return Word(form, form, "name") if not opens and piece in ("A", "IT", "WHO") else word
    if (word.stem,) in _MEANINGS and piece.removesuffix("s").isupper():
        return word  # PRs are pull requests.
    if opens and piece.istitle():
        return word._replace(kind="opening", past=word.past and len(form) > 5)
    return Word(word.term, form, "name", "")


class Reader:
    """Reads statements. It remembers their words, so it must not outlive one audit."""

    def __init__(self) -> None:
        self._chunks: tuple[dict[str, tuple[Word, ...]], ...] = ({}, {})

    def words(self, text: str) -> list[Word]:
        text = visible(text).replace("**", "").strip()
        if "*" in text or "_" in text:
            text = _EMPHASIS.sub(r"\2", text)
        if not text.isascii():
            text = text.translate(_TYPOGRAPHY)
        text = _REPORTED.sub("The user ", text)
        if framing := _FRAMING.match(text):
            text = text[framing.end() :]
        if afterthought := _AFTERTHOUGHT.search(text, max(len(text) - 40, 0)):
            text = text[: afterthought.start()]
        if text.isupper() and " " in text:
            text = text.lower()
        words: list[Word] = []
        opens = True
        for chunk in text.split():
            if chunk[-1] == "." and chunk[:-1] in lexicon.ABBREVIATIONS:
                chunk = chunk[:-1]
            known = self._chunks[opens]
            if (read := known.get(chunk)) is None:
                read = known[chunk] = tuple(_read_chunk(chunk, opens=opens))
            words += read
            opens = chunk[-1] in ".!?:-"
        return self._joined(words)

    def _joined(self, words: list[Word]) -> list[Word]:
        """Words that belong together, as one: a phrase, an amount with its unit, a date."""
        stems = [word.stem for word in words]
        joined: list[Word] = []
        done = 0
        for at, pair in enumerate(zip(stems, [*stems[1:], ""], strict=False)):
            word = words[at]
            if at < done:
                continue
            if word.kind == "a" and pair[1] in _PERIODS and _counts(words[max(at - 4, 0) : at]):
                length, replacement = 2, [_plain(_PERIODS[pair[1]])]
            elif pair in _OPENINGS or pair[:1] in _OPENINGS:
                length, replacement = _phrase(words, stems, at)
            elif word.kind in _MAY_OPEN_VALUE or word.form in _MONTHS or word.form == "minus":
                length, replacement = _value(words[at : at + 6])
            else:
                continue
            if length:
                joined += words[done:at] + replacement
                done = at + length
        return joined + words[done:] if done else words


def _counts(words: list[Word]) -> bool:
    return any(word.kind == "number" for word in words)


def _read_chunk(chunk: str, *, opens: bool) -> Iterator[Word]:
    if chunk.strip("`") in (".", "..", "*"):
        yield Word(chunk.strip("`"), chunk, "symbol")
        return
    pieces = _PIECE.findall(_SIGNED_MONEY.sub(r"\2\1", chunk))
    for before, piece in zip(["", *pieces], pieces, strict=False):
        if piece == "'" and before.endswith("s") and chunk[0] != "'":
            yield Word("", "'s", "owner")
        elif piece not in _QUOTES:
            for word in _read_piece(piece, opens=opens):
                # In code no word is glue or has a synonym: `make all` is not `make`.
                literal = "`" in chunk and word.kind != "number" and word.form.isalpha()
                yield (
                    Word(word.term or word.form, word.form, "code", word.stem) if literal else word
                )


def _phrase(words: list[Word], stems: list[str], at: int) -> tuple[int, list[Word]]:
    for length in range(_LONGEST_PHRASE, 0, -1):
        phrase = tuple(stems[at : at + length])
        if len(phrase) < length or phrase not in _PHRASES:
            continue
        first = words[at]
        if phrase in _REWRITES:
            plain = [_plain(form) for form in _REWRITES[phrase]]
            return length, [*plain[:-1], *(w._replace(past=first.past) for w in plain[-1:])]
        if phrase == ("use", "to") and (not first.past or (at and words[at - 1].kind == "be")):
            break
        term = _MEANINGS[phrase]
        form = " ".join(word.form for word in words[at : at + length])
        return length, [Word(term, form, "marker" if term in _MARKERS else "plain", "", first.past)]
    return 0, []


def _value(words: Sequence[Word]) -> tuple[int, list[Word]]:
    """The date or amount that these words begin with, and how many of them it takes."""
    forms = [word.form for word in words] + [""] * 6
    length, term = _date(forms)
    kind = "date"
    half, taken = (
        (forms[1], 2) if forms[1] in ("am", "pm") else (_HALVES.get(" ".join(forms[1:4])), 4)
    )
    if not length and half and (clock := _clock(words[0].term.removeprefix("0") + half)):
        length, term = taken, clock
    if not length:
        (length, term), kind = _quantity(words, forms), "number"
    return length, [Word(term, " ".join(forms[:length]), kind)]


def _date(forms: list[str]) -> tuple[int, str]:
    after_day = 2 if forms[1] == "of" else 1
    if forms[0] in _MONTHS and (day := _DAY.fullmatch(forms[1])):
        month, length = _MONTHS[forms[0]], 2
    elif forms[after_day] in _MONTHS and (day := _DAY.fullmatch(forms[0])):
        month, length = _MONTHS[forms[after_day]], after_day + 1
    else:
        return 0, ""
    term = f"-{month:02}-{int(day[1]):02}"
    year = length + (forms[length] == ",")
    return (year + 1, forms[year] + term) if _YEAR.fullmatch(forms[year]) else (length, term)


def _quantity(words: Sequence[Word], forms: list[str]) -> tuple[int, str]:
    at = int(forms[0] in ("$", "€", "£", "¥", "minus"))
    match = _AMOUNT.fullmatch(words[at].term) if at < len(words) else None
    if not match or match[2]:
        return 0, ""
    value, unit, length = Decimal(match[1]), forms[0] if at else "", at + 1
    sign, unit = (-1, "") if unit == "minus" else (1, unit)
    if lexicon.NUMBERS.get(forms[at], 0) >= 20 and lexicon.NUMBERS.get(forms[length], 10) < 10:
        value += lexicon.NUMBERS[forms[length]]
        length += 1
    if forms[length] in lexicon.MULTIPLES:
        value *= lexicon.MULTIPLES[forms[length]]
        length += 1
    if forms[length : length + 2] in (["years", "old"], ["year", "old"]):
        return length + 2, _amount(value)
    if not unit and forms[length] in lexicon.UNITS:
        unit = forms[length]
        length += 1
    return (length, _amount(sign * value, unit)) if length > 1 else (0, "")
