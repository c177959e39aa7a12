"""A page's Markdown as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from memkernel.model.links import WIKILINK, file_target, split_link
from memkernel.model.views import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

RENDERED_CHARACTERS = 262_144
_FOLLOWED = re.compile(r"https?://|mailto:", re.IGNORECASE)
_ADDRESS = re.compile(r"\b(https?://(?:[.,;:!?'\"]*+(?:[^\s<>().,;:!?'\"]|\([^\s<>()]*+\)))++)")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Destination(NamedTuple):
    """Where a link leads. A `flaw` is "missing", "forgotten", or the status of what it cites."""

    id: str | None
    flaw: str = ""
    # What a citation says.
    text: str = ""


Resolver = Callable[[str], Destination]


def render(text: str, resolve: Resolver, path: str = "") -> str:
    """`path` is the page's own, from which links to files are followed."""
    context = {"resolve": resolve, "path": path}
    html: str = _renderer().render(printable(text[:RENDERED_CHARACTERS]), context)
    if (rest := len(text) - RENDERED_CHARACTERS) > 0:
        html += f"<p><em>{rest:,} more characters are in the page's text.</em></p>"
    return html


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.inline.ruler.before("link", "wikilink", _read_wikilink)
    markdown.core.ruler.push("checkboxes", _draw_checkboxes)
    markdown.core.ruler.push("direction", _direct_lists)
    markdown.add_render_rule("text", _text)
    markdown.add_render_rule("link_close", _link_end)
    markdown.add_render_rule("wikilink", _wikilink)
    markdown.add_render_rule("link_open", _link)
    markdown.add_render_rule("image", _image)
    return markdown


def _read_wikilink(state: "StateInline", silent: bool) -> bool:
    match = WIKILINK.match(state.src, state.pos, state.posMax)
    if not match or not split_link(match[1])[0]:
        return False
    if not silent:
        state.push("wikilink", "", 0).content = match[1]
    state.pos = match.end()
    return True


def _draw_checkboxes(state: "StateCore") -> None:
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and inline.children:
            first = inline.children[0]
            if box := _BOXES.get(first.content[:4]):
                first.content = box + first.content[4:]


def _direct_lists(state: "StateCore") -> None:
    # The bullets of a right-to-left list belong on the right.
    for token in state.tokens:
        if token.type in ("bullet_list_open", "ordered_list_open", "blockquote_open"):
            token.attrSet("dir", "auto")


def _text(_: Any, tokens: Sequence["Token"], n: int, options: Any, env: Any) -> str:
    """Text, in which a bare address is a link."""
    pieces = [tokens[n].content] if env.get("in_link") else _ADDRESS.split(tokens[n].content)
    return "".join(
        f"{_anchor(piece)}{escape(piece)}</a>" if place % 2 else escape(piece, quote=False)
        for place, piece in enumerate(pieces)
    )


def _wikilink(_: Any, tokens: Sequence["Token"], n: int, options: Any, env: Any) -> str:
    target, label = split_link(tokens[n].content)
    to: Destination = env["resolve"](target)
    flaw = f" ({to.flaw})" if to.flaw and to.flaw != "missing" else ""
    # A citation that stands alone shows what it cites, as that is now.
    said = f"{escape(printable(to.text))} " if to.text and len(tokens) == 1 else ""
    return f"{said}{_inner_anchor(target, to)}{escape(label + flaw)}</a>"


def _inner_anchor(target: str, to: Destination) -> str:
    cites = bool(to.text) or to.flaw == "forgotten"
    attributes = {
        "class": f"mk-{'cite' if cites else 'link'}" + (" mk-broken" if to.flaw else ""),
        "data-target": to.id or target,
        "title": to.text or ("No page has this name yet" if to.flaw == "missing" else ""),
    }
    written = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f'<a role="link" tabindex="0" {written}>'


def _anchor(address: object) -> str:
    if not _FOLLOWED.match(str(address)):
        return "<a>"
    return f'<a href="{escape(str(address))}" target="_blank" rel="noopener noreferrer">'


def _link(_: Any, tokens: Sequence["Token"], n: int, options: Any, env: Any) -> str:
    env["in_link"] = True
    address = str(tokens[n].attrs["href"])
    if target := file_target(address, env["path"]):
        return _inner_anchor(target, env["resolve"](target))
    return _anchor(address)


def _link_end(_: Any, tokens: Sequence["Token"], n: int, options: Any, env: Any) -> str:
    env["in_link"] = False
    return "</a>"


def _image(_: Any, tokens: Sequence["Token"], n: int, options: Any, env: Any) -> str:
    # Loading it would tell its server that the page was read.
    return f"{_anchor(tokens[n].attrs['src'])}[image: {escape(tokens[n].content)}]</a>"
