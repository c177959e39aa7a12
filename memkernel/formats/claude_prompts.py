"""What a person wrote of a prompt in Claude Code. A hook loads this without the readers."""

import re

_INJECTED = re.compile(
    r"\s*(?:<(?:command-|local-command-|bash-|system-reminder|task-notification|ide_"
    r"|user-prompt-submit-hook)|\[Request interrupted)"
)
# Claude Code puts these on lines of their own, before or after what the person typed.
_ASIDE_TAG = r"<(system-reminder|ide_\w{1,30})>"
_ASIDE = re.compile(rf"^{_ASIDE_TAG}(?:(?!\n{_ASIDE_TAG}).)*?</\1>$", re.MULTILINE | re.DOTALL)
_PASTE_TAG = re.compile(r'^</?pasted_content id="[^"\n]*">$\n?', re.MULTILINE)
_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>"
    r"(?:\s*<command-args>(.*)</command-args>)?",
    re.DOTALL,
)


def typed(text: str, origin: object = None) -> str:
    """Empty if the program wrote it all. Where no origin is given, the text's start decides."""
    if "</" in text:
        text = _PASTE_TAG.sub("", _ASIDE.sub("", text))
    if not isinstance(origin, dict):
        return "" if _INJECTED.match(text) else text
    if origin.get("kind") != "human":
        return ""
    command = _COMMAND.fullmatch(text)
    return " ".join(filter(None, command.groups())) if command else text
