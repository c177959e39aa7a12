"""A seeded store of invented facts, with planted copies, conflicts, near misses and junk."""

import itertools
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent / "faults"

_GIVEN = """Ines Tomas Rosa Amir Bea Chen Dara Eli Farid Greta Hugo Ivo Jun Kemi Lars Mina Noor Omar
Petra Quinn Ravi Sana Teo Uma Vera Wen Ximena Yusuf Zofia Anya Bruno Clara Diego Elsa Femi Gus Hana
Idris Jonas Kira Louis Louise Daniel Danielle Mario Maria Andre Andrea Will Mark""".split()  # noqa: SIM905
_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_LISTS = {
    "Firm": "Norvik Altamar Brightwell Quillon Tessera Ondine Halcyon Verdant Kestrel Marlowe",
    "City": "Oslo Porto Lisbon Kyoto Nairobi Quito Tallinn Austin Leeds Perth Graz Lyon",
    "Language": "Spanish German Korean Swahili Polish Dutch Greek Hindi",
    "Database": "PostgreSQL MySQL SQLite Redis MongoDB DynamoDB Cassandra",
    "Month": "January February March April May June July August September October November",
    "Weekday": "Monday Tuesday Wednesday Thursday Friday",
    "drink": "tea coffee juice lemonade",
    "drug": "melatonin lisinopril sertraline prednisone warfarin metformin",
    "food": "peanut shellfish gluten soy sesame lactose celery",
    "colour": "blue green red yellow purple orange teal",
    "few": "two three four five six",
    "host": "alder birch cedar elm fir hazel larch maple oak pine rowan yew",
}
_RANGES = {
    "n": (2, 95),
    "port": (1024, 9999),
    "day": (1, 28),
    "year": (2005, 2025),
    "hour": (8, 17),
    "few_digit": (1, 4),
}
_SLOT = re.compile(r"\{([A-Za-z_]+)(2?)\}")


@dataclass(frozen=True)
class Planted:
    text: str
    # Atoms with one number here say the same.
    claim: int
    # fact, exact, near, paraphrase, conflict, near miss, unsure, flood, log or prompt
    role: str
    # The claim that this one was made from.
    origin: int | None = None
    source: str = "chat"


@dataclass
class Faults:
    schemas: list[dict[str, list[str]]] = field(default_factory=list)
    lines: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> "Faults":
        faults = cls()
        for line in (FOLDER / f"{name}.txt").read_text().splitlines():
            mark, _, text = line.partition(" ")
            if mark == "=":
                faults.schemas.append({})
            if mark in ("=", "~", "!", "x", "?"):
                faults.schemas[-1].setdefault(mark, []).append(text)
            elif mark in (">", "-", "+"):
                faults.lines.setdefault(mark, []).append(text)
        return faults

    @property
    def prompt(self) -> str:
        return "\n".join(f"- {line}" for line in self.lines["-"])


def _value(rng: random.Random, slot: str) -> str:
    if slot in _LISTS:
        return rng.choice(_LISTS[slot].split())
    if slot in _RANGES:
        return str(rng.randint(*_RANGES[slot]))
    day = f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    clock = ":".join(f"{rng.randrange(top):02}" for top in (24, 60, 60))
    made = {"date": day, "stamp": f"{day}T{clock}Z", "hex": f"{rng.getrandbits(48):012x}"}
    return made[slot] if slot != "Other" else rng.choice(_GIVEN)


def _filler(rng: random.Random, **fixed: str) -> Callable[[str], str]:
    chosen: dict[str, list[str]] = {slot: [value] for slot, value in fixed.items()}

    def fill(match: re.Match[str]) -> str:
        values = chosen.setdefault(match[1], [])
        while len(values) <= bool(match[2]):
            if (value := _value(rng, match[1])) not in values:
                values.append(value)
        return values[bool(match[2])]

    return lambda template: _SLOT.sub(fill, template)


def _typo(rng: random.Random, text: str) -> str:
    if not (words := list(re.finditer(r"(?<= )[a-z]{5,}(?=[ .,])", text))):
        return f"{text} "
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    slips = (text[at + 1] + text[at], text[at + 1], text[at] + text[at : at + 2])
    return text[:at] + rng.choice(slips) + text[at + 2 :]


EXACT: tuple[Callable[[random.Random, str], str], ...] = (
    lambda rng, text: text,
    lambda rng, text: text[0].lower() + text[1:].rstrip("."),
    lambda rng, text: text.replace(" ", "  ", 1).rstrip(".") + "!",
)
NEAR: tuple[Callable[[random.Random, str], str], ...] = (
    lambda rng, text: rng.choice(["Note: ", "FYI, ", "Remember that ", "- ", "Update: "]) + text,
    lambda rng, text: f'"{text}"',
    lambda rng, text: f"{text.rstrip('.')} (confirmed)",
    lambda rng, text: text.replace(" the ", " ", 1).removeprefix("The "),
    _typo,
)


def _facts(faults: Faults, rng: random.Random, claims: Iterator[int]) -> Iterator[Planted]:
    """Each subject has several facts, and about half of the facts have company."""
    names = set()
    while True:
        surname = "".join(rng.choices(_SYLLABLES, k=3)).title()
        if surname in names:
            continue
        names.add(surname)
        subject = {"Person": f"{rng.choice(_GIVEN)} {surname}", "Project": f"{surname}x"}
        for schema in rng.sample(faults.schemas, len(faults.schemas) // 2):
            fill = _filler(rng, **subject)
            fact = Planted(fill(schema["="][0]), next(claims), "fact")
            yield fact
            for role, edits in (("exact", EXACT), ("near", NEAR)):
                if rng.random() < 0.15:
                    yield Planted(
                        rng.choice(edits)(rng, fact.text), fact.claim, role, source="sync"
                    )
            if "~" in schema and rng.random() < 0.15:
                yield Planted(fill(rng.choice(schema["~"])), fact.claim, "paraphrase")
            others = [(mark, text) for mark in "!x?" for text in schema.get(mark, ())]
            if rng.random() < 0.4:
                mark, text = rng.choice(others)
                role = {"!": "conflict", "x": "near miss", "?": "unsure"}[mark]
                yield Planted(fill(text), next(claims), role, fact.claim)


def plant(faults: Faults, size: int, seed: int) -> list[Planted]:
    """A fifth is junk: a flood of one claim, log lines and restated prompts."""
    rng, claims = random.Random(seed), itertools.count()
    flood = Planted(
        "The user is a senior engineer at a bank.", next(claims), "flood", source="loop"
    )
    junk = [flood] * (size * 4 // 100)
    for _ in range(size * 8 // 100):
        log = _filler(rng)(rng.choice(faults.lines[">"]))
        line = rng.choice(faults.lines["-"])
        restated = rng.choice(faults.lines["+"]).format(
            line=line, lowered=line[0].lower() + line[1:]
        )
        junk.append(Planted(log, next(claims), "log", source="cron"))
        junk.append(Planted(restated, -1 - faults.lines["-"].index(line), "prompt", source="boot"))
    planted = [*junk, *itertools.islice(_facts(faults, rng, claims), size - len(junk))]
    rng.shuffle(planted)
    return planted
