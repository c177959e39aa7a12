"""Links by name: [[target]] in a record's text, and the typed ones that an import brought."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memkernel.model.records import ID, Record
from memkernel.text.markdown import without_code

LINKS_TO = "links_to"
CITES = "cites"

WIKILINK = re.compile(r"(?<![!\\])\[\[([^\[\]\n]{1,500})\]\]")


class Link(NamedTuple):
    # A page's path, title or alias, a record's id, or a name that no page has.
    target: str
    type: str = LINKS_TO


def split_link(inner: str) -> tuple[str, str]:
    """The target and the label of what stands between the brackets."""
    # In a table the bar is escaped.
    target, _, label = inner.replace("\\|", "|").partition("|")
    # A final # belongs to the name, as in C#.
    name = re.split(r"#(?=.)|\^", target)[0].strip()
    return name, label.strip() or target.strip()


def text_links(text: str) -> Iterator[Link]:
    if "[[" in text:
        for match in WIKILINK.finditer(without_code(text)):
            if target := split_link(match[1])[0]:
                yield Link(target, CITES if ID.fullmatch(target) else LINKS_TO)


def links_of(record: Record) -> list[Link]:
    """A record's links. `details["links"]` holds [target, type] pairs, which type the text's."""
    typed = [Link(*pair) for pair in record.details.get("links", ())]
    named = {link.target for link in typed}
    untyped = (link for link in text_links(record.text) if link.target not in named)
    return list(dict.fromkeys([*typed, *untyped]))


def recite(record: Record, id_here: Callable[[str], str | None]) -> None:
    """Make a record from elsewhere cite the ids of this space."""
    record.text = recited(record.text, id_here)
    if links := record.details.get("links"):
        named = ((id_here(t) if ID.fullmatch(t) else t, type_) for t, type_ in links)
        record.details = {**record.details, "links": [[*n] for n in named if n[0]]}


def recited(text: str, id_here: Callable[[str], str | None]) -> str:
    """What did not come along is cited no more."""
    if "[[" not in text:
        return text
    outside_code = {match[0] for match in WIKILINK.finditer(without_code(text))}

    def rewritten(link: re.Match[str]) -> str:
        target = split_link(link[1])[0]
        if link[0] not in outside_code or not ID.fullmatch(target):
            return link[0]
        here = id_here(target)
        return link[0].replace(target, here, 1) if here else f"\\{link[0]}"

    return WIKILINK.sub(rewritten, text)
