"""Reading text behind the markup and the escapes that files and outputs put it in."""

import html
import json
import re

from memkernel.text.phrases import Matcher

_INLINE = re.compile(r"</?(?:mark|b|i|em|strong|span|code|a|ins|del)(?:\s[^<>]{0,2000})?>")
# Not <ana@example.com> or <Ana Silva>, which are text.
_TAG = re.compile(
    r"<style\b[^<]*</style>|</[a-z]\w*>|<[a-z]\w*(?:\s+[\w:-]+=[^<>]{0,2000})?/?>", re.ASCII
)
_ATTRIBUTE = re.compile(r"""(?<![\w-])(?!class|style|role)[\w:-]+=(?:"([^"]*)"|'([^']*)')""")
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?|\\x[0-9a-fA-F]{2}")


def _unescaped(match: re.Match[str]) -> str:
    escape = match[0].replace("\\x", "\\u00")
    return str(json.loads(f'"{escape}"')).encode(errors="replace").decode()


def shows(text: str, matcher: Matcher) -> bool:
    """Whether a text holds a match, also behind the escapes of HTML, JSON, a URL or a repr."""
    if "</" in text:
        # Attributes can hold text too, but tags and styles hold only code.
        tags = " ".join(tag for tag in _TAG.findall(text) if "=" in tag)
        attributes = " ; ".join(map("".join, _ATTRIBUTE.findall(tags)))
        text = f"{_TAG.sub(' ', _INLINE.sub('', text))} ; {attributes}"
    if matcher.found_in(text):
        return True
    plain = _ESCAPE.sub(_unescaped, html.unescape(text))
    return plain != text and matcher.found_in(plain)
