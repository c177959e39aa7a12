"""A procedure as a SKILL.md, marked so that its store knows it, and knows if it was edited."""

import re
from typing import NamedTuple

import yaml

from memkernel.curation.skills.ageing import Skill
from memkernel.model.records import ID, Record
from memkernel.model.views import one_line, printable
from memkernel.search.terms import plain
from memkernel.store.tombstones import Key

_NAME_CHARACTERS = 64
_NAME_WORDS = 6
_DESCRIPTION_CHARACTERS = 400
# Some hosts refuse a name that holds one of these.
_RESERVED = re.compile("claude|anthropic")
_PLACEHOLDERS = r"(?:\$[\w{}\[\]]{1,40}){0,20}"
# A host runs !`command` and a block fenced with ```! as it loads a skill, after it has filled in
# placeholders such as $1, which can be empty.
_COMMAND = re.compile(rf"!(?=`|\$[^\s`!]*`)|(?:[`~]{_PLACEHOLDERS})(?=!)")
_ATTACHMENT = re.compile(r"(?<!\S)@(?=[~/.\"])")
_CHECK = re.compile(r"(?m)^  memkernel-check: (\S*)\n")
_MARK = r"(?m)^\s+memkernel-{}: *[\"']?({})"


class Mark(NamedTuple):
    id: str
    is_untouched: bool


def store_tag(key: Key) -> str:
    return "s" + key.digest("skill", "store").hex()[:12]


def name_of(atom: Record) -> str:
    """It ends with the id, so it takes the name of no other skill or command."""
    for source in (atom.key or "", atom.text[:400], "procedure"):
        words = [w for w in re.findall(r"[^\W_]+", plain(source)) if w.isascii()]
        words = [word for word in words if not _RESERVED.search(word)][:_NAME_WORDS]
        while len(name := "-".join([*words, atom.id])) > _NAME_CHARACTERS:
            words.pop()
        if words:
            break
    return name


def _inert(text: str) -> str:
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
    return _ATTACHMENT.sub(r"\\@", _COMMAND.sub(r"\g<0> ", text))


def _description(atom: Record) -> str:
    text = f"{atom.key}: {atom.text[:2_000]}" if atom.key else atom.text[:2_000]
    shown = "".join(letter if letter.isprintable() else " " for letter in text)
    # Hosts put it between tags in their prompt, and some end the front matter at any three dashes.
    shown = re.sub("-{3,}", "--", shown).replace("<", "‹").replace(">", "›")
    return f"A remembered procedure. {one_line(_inert(shown), _DESCRIPTION_CHARACTERS)}".strip()


def _check(key: Key, unchecked: str) -> str:
    return "c" + key.digest("skill", unchecked).hex()[:24]


def render(key: Key, skill: Skill) -> str:
    atom = skill.atom
    marks = {"store": store_tag(key), "id": atom.id, "state": skill.state}
    fields = {
        "name": name_of(atom),
        "description": _description(atom),
        "metadata": {f"memkernel-{name}": value for name, value in marks.items()},
    }
    head = "---\n" + yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
    why = f"\n\nWhy: {atom.why}" if atom.why else ""
    rest = f"---\n\n{_inert(atom.text + why).strip()}\n"
    return f"{head}  memkernel-check: {_check(key, head + rest)}\n{rest}"


def mark_of(key: Key, text: str) -> Mark | None:
    """None unless this store wrote it."""
    head = text.partition("\n---")[0]
    store = re.search(_MARK.format("store", store_tag(key)), head)
    if not (store and (id_ := re.search(_MARK.format("id", ID.pattern), head))):
        return None
    check = _CHECK.search(text)
    return Mark(id_[1], bool(check and check[1] == _check(key, _CHECK.sub("", text, count=1))))
