"""The code that a text mentions. A word that could be prose is never taken for code."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from memkernel.code.facts import SUFFIXES, last_name
from memkernel.store.code_index import Symbol

if TYPE_CHECKING:
    from memkernel.code.resolving import Codebase

_CHARACTERS_READ = 4_000
_MOST_IN_TEXT = 12
# It starts with a set of characters, which `re` skips to quickly.
_MAY_BE_CODE = re.compile(r"[`_.(A-Z](?:(?<=[`_])|(?<=\w[.(])[\w)]|(?<=[a-z][A-Z]))")
_NOT_CODE = re.compile(r"\w+://\S+|[\w.+-]{1,64}@\S+|\[\[[^\]]{0,200}\]\]|\[redacted[^\]]{0,40}\]")
# Most words are plain, and neither quoted nor called. The pattern passes over those.
_PLAIN_WORD = r"(?<!`)[A-Za-z][a-z]*+(?![\w$(]|(?:::|[./-])[\w$])"
_TOKEN = re.compile(rf"(?<![\w$/.~\\-])(?!{_PLAIN_WORD})(?:\.?/)?[\w$]+(?:(?:::|[./-])[\w$]+)*")
_NAME = re.compile(r"(?!\d)[\w$]+(?:\.(?!\d)[\w$]+)*")
_JOINED = re.compile(r"[^\W_]_+[^\W_]|^_[^\W_]|[a-z]{2}[A-Z][a-z]")
_SORT = "function|method|class|component|interface"
_SORT_BEFORE, _SORT_AFTER = re.compile(rf"(?:{_SORT}) `$"), re.compile(rf"` (?:{_SORT})\b")
_PRODUCT = re.compile(
    "GitHub|GitLab|JavaScript|TypeScript|JupyterLab|JupyterHub|YouTube|LinkedIn|PayPal|PowerPoint"
    "|PowerShell|WhatsApp|WordPress|DataFrame|WebSocket|OneDrive|SharePoint|MacBook"
)
_TESTS = re.compile(r"(?:^|/)(?:tests?|__tests__)/|(?:^|/)test_|\.(?:test|spec)\.|\.pyi$|\.d\.ts$")


class Mention(NamedTuple):
    name: str
    is_path: bool = False
    # In backticks.
    quoted: bool = False
    called: bool = False

    @property
    def last(self) -> str:
        return self.name.rpartition("/")[2] if self.is_path else last_name(self.name)

    def fits(self, symbol: Symbol) -> bool:
        if self.is_path:
            return not symbol.name and f"/{symbol.path}".endswith(f"/{self.name}")
        module = symbol.path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
        if not f".{module}.{symbol.name}".rstrip(".").endswith(f".{self.name}"):
            return False
        if "." in self.name:
            return bool(symbol.name) or not self.called
        # A name such as user_id is as likely to be a column or a key as that variable.
        is_constant = self.name.isupper() or (self.quoted and symbol.name == self.name)
        return bool(symbol.name) and (symbol.kind != "variable" or is_constant)


def mentions_in(text: str) -> list[Mention]:
    if not _MAY_BE_CODE.search(text := text[:_CHARACTERS_READ]):
        return []
    text, found = _NOT_CODE.sub(" ", text), []
    for token in _TOKEN.finditer(text):
        before, after = text[max(token.start() - 12, 0) : token.start()], text[token.end() :][:12]
        quoted = before.endswith("`")
        for name in token[0].removeprefix("./").split("::"):
            if name.endswith(SUFFIXES):
                found.append(Mention(name, is_path=True))
            elif _NAME.fullmatch(name) and ("::" in token[0] or _is_code(name, before, after)):
                found.append(Mention(name, quoted=quoted, called=after.startswith("(")))
    return list(dict.fromkeys(found))[:_MOST_IN_TEXT]


def _is_code(name: str, before: str, after: str) -> bool:
    if after.startswith("(") and not after.startswith(("(s)", "(es)")):
        return True
    if "." in name:
        return len(last_name(name)) > 1 and len(name) > 4
    if before.endswith("`"):
        named = _SORT_BEFORE.search(before) or _SORT_AFTER.match(after)
        return bool(named or _JOINED.search(name) or name[0].isupper())
    return bool(_JOINED.search(name)) and not _PRODUCT.fullmatch(name)


def candidates(code: "Codebase", mention: Mention) -> list[Symbol]:
    found = list(code.called(mention.last))
    if not mention.is_path and "." in mention.name:
        found += code.called(f"{mention.last}.py") + code.called("__init__.py")
    return [symbol for symbol in found if mention.fits(symbol)]


def linked(code: "Codebase", mentions: Iterable[Mention]) -> list[Symbol]:
    """Each mention's symbol. One that could be several, and is not narrowed down, has none."""
    choices = [candidates(code, mention) for mention in mentions]
    certain = {own[0].path for own in choices if len(own) == 1}
    found = []
    for own in choices:
        own = [symbol for symbol in own if symbol.path in certain] or own
        own = [symbol for symbol in own if not _TESTS.search(symbol.path)] or own
        found += own if len(own) == 1 else []
    return list(dict.fromkeys(found))
