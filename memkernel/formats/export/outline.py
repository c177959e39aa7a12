"""Atoms and commitments as Markdown bullets, and those bullets read back after a person's edits."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from unicodedata import normalize

from memkernel.model.commitments import AGENT, USER
from memkernel.model.records import ID, Record
from memkernel.text.folding import unpiled

HEADINGS = {
    "fact": "Facts",
    "preference": "Preferences",
    "constraint": "Constraints",
    "decision": "Decisions",
    "procedure": "Commands",
    "pitfall": "Pitfalls",
    "event": "Events",
}
_KINDS = {heading.lower()[:-1]: kind for kind, heading in HEADINGS.items()} | {
    "convention": "constraint",
    "lesson": "constraint",
    "procedure": "procedure",
}
_BOXES = {"open": " ", "done": "x", "cancelled": "-"}
_NOTES = {"atom": ("key", "why", "tags"), "commitment": ("owner", "due", "trigger")}
_UNTITLED = "Decision"

_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?:[ \t\xa0]|$)")
_HEADING = re.compile(r"(#{1,6})[ \t\xa0]+(.*)")
_BOX = re.compile(r"\[([ \xa0xX-])\]\s+")
_MARK = re.compile(rf"(?<!\\)<!--\s*({ID.pattern})\s*-->")
_DECISION = re.compile(r"DEC-\d+\W*(.*)")
_NOTE = r"[-*+] +\**(key|why|tags|owner|due|trigger)\**:\**"
_NOTE_LINE = re.compile(rf"{_NOTE}(.*)", re.IGNORECASE)
# What would be HTML, a remote image or one of our notes gets a backslash, and those before it too.
_ESCAPABLE = re.compile(rf"(?<!\\)\\*+(?=<[A-Za-z/!?]|!\[)|(?<=\n)\\*+(?={_NOTE})", re.IGNORECASE)
_LINE_END = re.compile(r"\r\n?")

Fields = dict[str, str]


@dataclass
class Entry:
    """What a file says of one record. Without an id, a person added it."""

    type: str
    line: int
    fields: Fields = field(default_factory=dict)
    id: str | None = None


def kind_of(atom: Record) -> str:
    return atom.kind if atom.kind and atom.kind in HEADINGS else "fact"


def fields_of(record: Record) -> Fields:
    """All of a record that the Markdown shows, and so all that an edit can change."""
    shown = {"text": record.text}
    if record.type == "atom":
        tags = ", ".join(record.tags)
        shown |= {"kind": kind_of(record), "tags": tags}
        shown |= {"key": record.key or "", "why": record.why or ""}
    elif record.type == "commitment":
        details = record.details
        owner = details.get("waiting_on") or (AGENT if details.get("owner") == AGENT else "")
        shown |= {"state": details.get("state") or "open", "owner": "" if owner == USER else owner}
        shown |= {name: details.get(name) or "" for name in ("due", "trigger")}
    return tidied(shown)


def tidied(fields: Mapping[str, str]) -> Fields:
    return {n: _LINE_END.sub("\n", value).strip() for n, value in fields.items() if value.strip()}


def digest(fields: Mapping[str, str]) -> str:
    """Editors trim and pad the ends of lines, and decompose accents. That is no edit."""
    fields = {name: normalize("NFC", unpiled(value)) for name, value in fields.items()}
    lines = {name: [part.rstrip() for part in fields[name].split("\n")] for name in sorted(fields)}
    return blake2b(json.dumps(lines).encode(), digest_size=8).hexdigest()


def _escaped(text: str) -> str:
    return _ESCAPABLE.sub(lambda match: 2 * match[0] + "\\", text)


def _unescaped(text: str) -> str:
    return (
        _ESCAPABLE.sub(lambda match: match[0][: len(match[0]) // 2], text) if "\\" in text else text
    )


def _item(marker: str, text: str, indent: str = "") -> str:
    first, *rest = text.split("\n")
    lines = [f"{indent}- {marker}{first}", *(line and f"{indent}  {line}" for line in rest)]
    return "\n".join(lines) + "\n"


def bullet(record: Record) -> str:
    fields = fields_of(record)
    first, newline, rest = _escaped(fields["text"]).partition("\n")
    box = f"[{_BOXES.get(fields['state'], ' ')}] " if record.type == "commitment" else ""
    text = _item(box, f"{first} <!-- {record.id} -->{newline}{rest}")
    return text + _notes(fields, _NOTES[record.type], "  ")


def _notes(fields: Fields, names: tuple[str, ...], indent: str) -> str:
    named = (name for name in names if name in fields)
    return "".join(
        _item(f"{name.capitalize()}: ", _escaped(fields[name]), indent) for name in named
    )


def decision(record: Record) -> str:
    """An entry of a project's ledger of decisions."""
    fields = fields_of(record)
    label = record.source_id if re.fullmatch(r"DEC-\d+", record.source_id or "") else None
    title = _escaped(" ".join((record.title or record.key or _UNTITLED).split()))
    parts = [
        f"\n### {label or f'DEC-{record.number:03}'} — {title} <!-- {record.id} -->\n\n",
        "- Status: active\n",
        _item("Decision: ", _escaped(fields["text"])),
        _item("Rationale: ", _escaped(fields["why"])) if "why" in fields else "",
        _notes(fields, ("key", "tags"), ""),
    ]
    return "".join(parts)


def _blocks(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each heading, bullet and stray line, with its number. A bullet's lines lose their indent."""
    place = 0
    while place < len(lines):
        start, line = place, lines[place]
        place += 1
        if _HEADING.match(line):
            yield start + 1, "heading", [line]
        elif marker := _BULLET.match(line.lstrip()):
            while place < len(lines) and _continues(lines[place], lines[place - 1]):
                place += 1
            indent = re.compile(rf"^(?: {{1,{max(marker.end(), 2)}}}|\t)")
            rest = [indent.sub("", more) for more in lines[start + 1 : place]]
            yield start + 1, "bullet", [line.lstrip()[marker.end() :], *rest]
        elif line.strip():
            yield start + 1, "stray", [line]


def _continues(line: str, previous: str) -> bool:
    if not line.strip() or line.startswith(("  ", "\t")):
        return True
    starts_anew = _BULLET.match(line.lstrip()) or _HEADING.match(line)
    return bool(previous.strip()) and not (starts_anew or line.startswith(("```", "~~~")))


def unmarked(text: str) -> str:
    return _MARK.sub("", text)


def _marked(text: str) -> tuple[str | None, str]:
    """The id that a text is marked with, and the text without its mark."""
    if (mark := _MARK.search(text)) is None:
        return None, text
    after = text[mark.end() :]
    first, newline, rest = after.partition("\n")
    return mark[1], text[: mark.start()].removesuffix(" ") + first.rstrip() + newline + rest


def _entry(type_: str, line: int, lines: list[str]) -> Entry:
    parts: dict[str, list[str]] = {"text": lines[:1]}
    current = "text"
    for more in lines[1:]:
        note = _NOTE_LINE.match(more)
        if note and note[1].lower() in _NOTES[type_]:
            parts[current := note[1].lower()] = [note[2]]
        else:
            parts[current].append(more if current == "text" else more.removeprefix("  "))
    fields = {name: "\n".join(own) for name, own in parts.items()}
    id_, fields["text"] = _marked(fields["text"])
    if type_ == "commitment":
        box = _BOX.match(fields["text"])
        fields["text"] = fields["text"][box.end() if box else 0 :]
        states = {mark: state for state, mark in _BOXES.items()}
        fields["state"] = states.get(box[1].lower(), "open") if box else "open"
    return Entry(type_, line, tidied({n: _unescaped(v.strip()) for n, v in fields.items()}), id_)


def entries(text: str, type_: str, kind: str = "fact") -> Iterator[Entry | int]:
    """A file's entries, and the number of each line that belongs to none."""
    ledger: Entry | None = None
    for line, sort, lines in _blocks(text.split("\n")):
        if sort == "heading":
            yield from _closed(ledger)
            ledger = None
            id_, heading = _marked(lines[0].lstrip("#").strip())
            if type_ == "atom" and (titled := _DECISION.match(heading)):
                ledger = Entry(type_, line, {"kind": "decision", "title": titled[1]}, id_)
            elif not lines[0].startswith("# "):
                named = (k for word, k in _KINDS.items() if word in heading.lower())
                kind = next(named, kind if lines[0].startswith("###") else "fact")
        elif sort == "stray":
            yield line
        elif ledger:
            _add_to_ledger(ledger.fields, "\n".join(lines))
        elif "text" in (entry := _entry(type_, line, lines)).fields:
            entry.fields |= {"kind": kind} if type_ == "atom" else {}
            yield entry
    yield from _closed(ledger)


def _add_to_ledger(fields: Fields, item: str) -> None:
    label, _, value = item.partition(":")
    name = label.strip("* ").lower()
    name = {"decision": "text", "rationale": "why"}.get(name, name)
    if name in ("text", "status", "key", "tags") or (name == "why" and name not in fields):
        fields[name] = _unescaped(value.strip())
    elif value.strip() or ":" not in item:
        # Evidence, consequences and the like have no field of their own.
        fields["why"] = f"{fields.get('why', '')}\n{_unescaped(item.strip())}"


def _closed(ledger: Entry | None) -> Iterator[Entry]:
    """A decision that is no longer active counts as removed."""
    if ledger:
        title, status = ledger.fields.pop("title"), ledger.fields.pop("status", "")
        ledger.fields = tidied({**ledger.fields, "text": ledger.fields.get("text") or title})
        inactive = status.lower().startswith(("superseded", "retired", "rejected", "inactive"))
        if "text" in ledger.fields and not inactive:
            yield ledger
