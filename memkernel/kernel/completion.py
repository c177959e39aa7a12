"""Tab completion of verbs, options, their values and record ids."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

from memkernel.kernel.magics import FIRST_WORDS, SUBCOMMANDS, MemoryMagics, options_of
from memkernel.model.errors import MemkernelError
from memkernel.model.magics import MAGICS
from memkernel.verbs import verbs_of

_OUR_LINE = re.compile(rf"\s*(?:[^=%]*=\s*)?%%?({'|'.join(MAGICS)})\s(.*)")
_ID_PREFIX = re.compile(r"(?:[tapc]\d*)?")


def completer(magics: MemoryMagics) -> Any:
    @context_matcher(identifier="memkernel")  # type: ignore[untyped-decorator]
    def complete(context: CompletionContext) -> dict[str, Any]:
        match = _OUR_LINE.fullmatch(context.text_until_cursor.rsplit("\n", 1)[-1])
        if not match:
            return {"completions": []}
        *before, typed = re.split(r"\s+", match[2].lstrip())
        words = before if match[1] == "memory" else [match[1], *before]
        offered = None
        with suppress(MemkernelError):
            offered = _offers(magics, words, typed)
        if offered is None:
            return {"completions": []}
        return {
            "completions": [
                SimpleCompletion(text, type="param") for text in offered if text.startswith(typed)
            ],
            "matched_fragment": typed,
            "suppress": True,
            "ordered": True,
        }

    return complete


def _offers(magics: MemoryMagics, words: list[str], typed: str) -> Iterable[str] | None:
    """What may come next, or None where IPython's own completion of paths and names is right."""
    if not words:
        return FIRST_WORDS
    if len(words) == 1 and not typed.startswith("-") and (group := verbs_of(words[0])):
        return group
    if (verb := SUBCOMMANDS.get(" ".join(words[:2])) or SUBCOMMANDS.get(words[0])) is None:
        return []
    options = {option.flag: option for option in options_of(verb)}
    expects = verb.operand
    if (option := options.get(words[-1])) and option.value:
        if option.choices or option.name == "from":
            return option.choices or None
        if option.name == "scope":
            return dict.fromkeys(["global", "project", "host", *magics.current().status().scopes])
        expects = option.value
    elif typed.startswith("-"):
        return options
    if "PATH" in expects:
        return None
    return magics.current().ids(typed) if "ID" in expects and _ID_PREFIX.fullmatch(typed) else []
