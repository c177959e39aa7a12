"""Reading and replacing one section of a page."""

import re

from memkernel.model.errors import BadInput
from memkernel.text.folding import fold
from memkernel.text.markdown import Section, lines, sections

_NEW_LEVEL = 2
_DEEPEST = 6


def find(text: str, heading: str) -> Section | None:
    """The section with this heading, or else whose heading goes on from it with a space or "("."""
    wanted = fold(bare(heading))
    named = [(fold(section.heading), section) for section in sections(text)]
    found = [section for name, section in named if name == wanted] or [
        section for name, section in named if name.startswith((f"{wanted} ", f"{wanted}("))
    ]
    if len(found) > 1:
        where = " and ".join(str(section.start + 1) for section in found[:5])
        raise BadInput(
            f"Several headings match, at lines {where}. Give a whole heading, or rename one."
        )
    return found[0] if found else None


def bare(heading: str) -> str:
    if not (name := " ".join(re.sub(r"^\s*#+\s", "", heading).split())):
        raise BadInput("The heading is empty. Give one, such as Status.")
    return name


def body_of(text: str, heading: str) -> str | None:
    section = find(text, heading)
    return body_at(text, section) if section else None


def body_at(text: str, section: Section) -> str:
    return "".join(lines(text)[section.body : section.end]).strip("\r\n").rstrip()


def with_section(
    text: str, heading: str, body: str, *, append: bool = False, retitle: str | None = None
) -> str:
    """The text with this section's body replaced or added to. A missing section is created."""
    section, rows = find(text, heading), lines(text)
    level = section.level if section else _NEW_LEVEL
    body = _nested(body, heading, level)
    title = f"{'#' * level} {retitle or bare(heading)}"
    if section is None:
        _refuse_open_fence(text, "The page")
        return _paragraphs(text, title, body)
    before, after = "".join(rows[: section.start]), "".join(rows[section.end :])
    if not retitle:
        title = "".join(rows[section.start : section.body])
    if append and (old := body_at(text, section)):
        one_list = body.startswith("- ") and lines(old)[-1].startswith(("- ", "  "))
        body = f"{old}\n{body}" if one_list else _paragraphs(old, body)
    return before + _paragraphs(title, body) + (f"\n\n{after}" if after else "")


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(part.rstrip() for part in parts if part.strip())


def _refuse_open_fence(text: str, name: str) -> None:
    # It would swallow every section after it.
    if len(sections(f"{text}\n\n# End")) == len(sections(text)):
        raise BadInput(f"{name} opens a code fence and does not close it. Close it.")


def _nested(body: str, heading: str, level: int) -> str:
    """The body with its headings below the section's own, so that all of it stays inside."""
    _refuse_open_fence(body, "The text")
    inner, rows = sections(body), lines(body)
    opens = inner and not "".join(rows[: inner[0].start]).strip()
    if opens and fold(inner[0].heading) == fold(bare(heading)):
        body = "".join(rows[inner[0].body :])
        inner, rows = sections(body), lines(body)
    shift = max((level + 1 - section.level for section in inner), default=0)
    for section in reversed(inner if shift > 0 else []):
        name = " ".join(section.heading.split())
        depth = min(section.level + shift, _DEEPEST)
        rows[section.start : section.body] = [
            f"{'#' * depth} {name}\n" if depth > level else f"**{name}**\n"
        ]
    return "".join(rows).strip("\r\n").rstrip()


def bullet(text: str) -> str:
    """One list item, whatever lines the text has."""
    return "- " + "\n  ".join(line.rstrip("\r\n") for line in lines(text.strip()))


def items(body: str) -> list[str]:
    """The items of a list that `bullet` made. Text that is no list is one item."""
    parts = re.split(r"(?m)^(?:[-*+]|\d+[.)]) ", body)
    return [item for part in parts if (item := re.sub(r"(?m)^  ", "", part).strip())]
