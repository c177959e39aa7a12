"""Links by name: [[target]] or [label](target.md) in a text, and an import's typed ones."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from memkernel.model.records import ID, Record
from memkernel.text.markdown import without_code

LINKS_TO = "links_to"
CITES = "cites"

WIKILINK = re.compile(r"(?<![!\\])\[\[([^\[\]\n]{1,500})\]\]")
_ADDRESS = r"(?:<([^<>\n]{1,500}+)>|((?:[^\s()]|\([^\s()]{0,99}+\)){1,500}+))"
# In line, or as the definition of a reference.
_FILE_LINK = re.compile(
    rf"(?<![!\\])\[(?:[^\[\]]|\[[^\[\]]{{0,99}}+\]){{0,300}}+\]\({_ADDRESS}(?:\)| +[\"'(])"
    rf"|^ {{0,3}}\[[^\[\]\n]{{1,300}}+\]: *{_ADDRESS}",
    re.MULTILINE,
)
# Between a page's folder and a name that is looked for there first, and then anywhere.
NEAR = "/./"
_NOTE = re.compile(r"(?!//)([^:#?]+)\.md(?:#.*)?", re.IGNORECASE)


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


def file_target(address: str, path: str) -> str | None:
    """The page that a link to a Markdown file names, as seen from the page at `path`."""
    if not (note := _NOTE.fullmatch(address)):
        return None
    written, folder = unquote(note[1]), posixpath.dirname(path)
    is_relative = written.startswith(("./", "../"))
    name = posixpath.normpath(posixpath.join("/", folder * is_relative, written)).lstrip("/")
    if folder and not (is_relative or written.startswith("/")):
        return f"{folder}{NEAR}{name}"
    # A file called a1.md cites no record.
    return f"{name}.md" if ID.fullmatch(name) else name or None


def file_targets(text: str, path: str) -> Iterator[str]:
    """Those in code too."""
    matches = _FILE_LINK.finditer(text) if "](" in text or "]:" in text else ()
    addresses = (match[match.lastindex or 0] for match in matches)
    return filter(None, (file_target(address, path) for address in addresses))


def links_of(record: Record) -> list[Link]:
    """A record's links. `details["links"]` holds [target, type] pairs, which type the text's."""
    typed = [Link(*pair) for pair in record.details.get("links", ())]
    named = {link.target for link in typed}
    written = list(text_links(record.text))
    # Elsewhere such a link is to a file of some repository.
    if record.type == "page" and ".md" in record.text.lower():
        written += map(Link, file_targets(without_code(record.text), record.key or ""))
    untyped = (link for link in written if link.target not in named)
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
