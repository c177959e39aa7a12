"""Recognising details that identify a person, by their form and their check digits."""

import re
from collections.abc import Callable

_EMAIL = re.compile(r"(?<![\w.+/:-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}\b(?!:\w)")
_NOBODY = re.compile(
    r"(?:git|no-?reply|do-?not-?reply|info|support|admin|sales|help|security|root|user)@"
    r"|.*@\dx\.|.*\.(?:png|jpe?g|svg|service)$",
    re.IGNORECASE,
)
_PHONE = re.compile(
    r"(?<![\w.+:-])(?:\+[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ .-]?\d){6,11}"
    r"|\(\d{3}\) ?\d{3}[ .-]\d{4}|\d{3}([.-])\d{3}\1\d{4})(?![\w-]|\.\d)"
    r"|\b(?i:phone|mobile|cell|tel|whatsapp)\b[^\d\n]{0,20}\d(?:[ -]?\d){6,13}(?![\w-])"
)
_CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){11,12}(?![\w-]|\.\d)")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b")
_IDENTITY = re.compile(
    r"(?<![\w-])(?!000|666|9)\d{3}-\d\d-\d{4}(?![\w-])"
    r"|\b(?i:passport|national insurance|social security|driver'?s licen[cs]e|tax id)\b"
    r"[^\d\n]{0,20}\d{6}"
)
_STREET_ENDING = r"(?:stra(?:ße|sse|at)|str\.|gasse|weg|laan|gracht|gatan|vägen|veien|vej)"
_ADDRESS = re.compile(
    r"\b\d{1,5}[A-Za-z]? (?:[A-Z][a-z]+ ){1,3}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Boulevard|Blvd|Terrace|Crescent)\b"
    r"|\b(?:Rua|Rue|Calle|Avenida) (?:\w+ ){0,3}\w+,? \d{1,4}\b"
    rf"|\b[A-ZÄÖÜÅ][\w-]{{2,30}}{_STREET_ENDING} \d{{1,4}}[a-z]?\b"
)
_STREET_CLUE = re.compile(rf"\d\w? [A-Z]|Ru[ae] |Calle |Avenida |{_STREET_ENDING} \d")
_BIRTH = re.compile(
    r"\b(?i:born on|date of birth|dob|birth ?date)\b[^\d\n]{0,20}"
    r"(?:\d{4}-\d\d-\d\d|\d\d?\D[^\n]{0,16}?\b(?:19|20)\d\d\b)"
)
_CLUE = re.compile(r"[\d@]")


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(written: str) -> bool:
    code = written.replace(" ", "")
    return int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1


# What each is called, what the text must hold for it to be looked for, its form, and a check.
_KINDS: tuple[tuple[str, re.Pattern[str], re.Pattern[str], Callable[[str], bool]], ...] = (
    ("an e-mail address", re.compile("@"), _EMAIL, lambda found: not _NOBODY.match(found)),
    ("a phone number", _LONG := re.compile(r"\d(?:[ .()-]{0,2}\d){6}"), _PHONE, bool),
    ("a card number", _LONG, _CARD, _passes_luhn),
    ("a bank account", _LONG, _IBAN, _is_iban),
    ("an identity number", re.compile(r"\d{4}"), _IDENTITY, bool),
    ("a street address", _STREET_CLUE, _ADDRESS, bool),
    ("a date of birth", re.compile(r"\d{4}"), _BIRTH, bool),
)


def personal_details(text: str) -> list[str]:
    """The kinds of personal detail that the text holds."""
    if not _CLUE.search(text):
        return []
    return [
        name
        for name, clue, form, holds in _KINDS
        if clue.search(text) and any(holds(match[0]) for match in form.finditer(text))
    ]
