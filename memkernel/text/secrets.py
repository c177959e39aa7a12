"""Replacing credentials with a labelled marker."""

import re
from collections.abc import Callable

from memkernel.text.folding import visible

# Each format is known by its prefix. Every pattern is bounded or anchored, so time is linear.
_KEY_FORMATS = {
    "anthropic-key": r"sk-ant-[\w-]{16,}",
    "api-key": r"sk-(?=[\w-]{0,200}\d|[a-z-]{0,200}[A-Z])"
    r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{16,}|[\w-]{0,40}[A-Za-z0-9]{16}[\w-]*)",
    "aws-key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    "gitlab-token": r"glpat-[\w-]{16,}",
    "slack-token": r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}",
    "slack-webhook": r"hooks\.slack\.com/services/[\w/]{20,}",
    "google-key": r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    "npm-token": r"npm_[A-Za-z0-9]{30,}",
    "pypi-token": r"pypi-AgE[\w-]{30,}",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,}",
    "groq-key": r"gsk_[A-Za-z0-9]{30,}",
    "sendgrid-key": r"SG\.[\w-]{16,100}\.[\w-]{16,}",
    "stripe-key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9]{20,}",
    "jwt": r"eyJ[\w-]{8,2000}\.[\w-]{8,20000}\.[\w-]{4,}",
}
_LABELS = list(_KEY_FORMATS)
_KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:"
    + "|".join(f"({pattern})" for pattern in _KEY_FORMATS.values())
    + ")",
    re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).){1,16000}+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:(?:\s|\\n){1,9}[A-Za-z0-9+/=]{16,})+)",
    re.DOTALL,
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,200}:(?P<value>[^\s/]{1,200})@(?=[\w\[])")
_HEADER = re.compile(
    r"(?:\bbearer|authorization[\"']?:\s{0,3}[\"']?(?:basic|token)) {1,3}"
    r"(?P<value>[\w.~+/-]{11,}[\w+/]=*)",
    re.IGNORECASE | re.ASCII,
)
_ASSIGNMENT = re.compile(
    r"(?P<name>(?P<password>pass(?:word|wd|phrase)|(?-i:_PASS)|pwd)|secret(?:_key_base)?|token"
    r"|(?:api|access|secret|private|auth|account|signing)[_ -]?key)"
    # What closes the name, as in env["NAME"] or **Name:**, then what joins it to its value.
    r"(?P<link>(?:\\?[\"'`]\]?|\*\*)?(?:: ?[\w\[\]]{1,20}(?: \| None)? =|[ \t]{0,40}(?::=|=>|[=:]))"
    r"(?:\*\*)?[ \t]{0,40}| is:? | )"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\n]{1,500}?)(?P=quote)|(?P<bare>[^\s\"'`,;]{1,80}))",
    re.IGNORECASE,
)
_REST_OF_VALUE = re.compile(r"[^\s\"'`,;]*")
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+\d?$|%[(s]|%\w+%$|[<{\[][^\d]*$|[<{\[].*[>}\]]$|\[redacted|\*{3}|\.\.\.|=="
    r"|[~.]{0,2}/[a-z_.-]+(?:/|$)|https?:|(?:your|my|example)[_ -][a-z_ -]+$"
    r"|(?:x+|pass(?:word)?|secret|none|null|true|false|required|optional|string|hidden)$"
    r"|(?:base|sha|md|aes|utf|argon|pbkdf|rsa)-?\d+(?:id)?(?:-[a-z]+)?$",
    re.IGNORECASE,
)
_CALL = re.compile(r"[\w.]+[(\[]|\(\w*$")
_NAME_IN_CODE = re.compile(
    r"[A-Za-z_]\w{0,24}(?:\.[A-Za-z_]\w{0,24})+$|_*[a-z]+(?:_[a-z]+\d*)+$|[a-z]*(?:password|token)\d$"
)
_CLASS_NAME = re.compile(r"(?:[A-Z][a-z]+\d*){2,}$")
_MARKER = re.compile(r"\[redacted: ([a-z-]{3,20})\]")
_CLUES = (
    *("sk-", "akia", "asia", "_", "glpat", "xox", "xapp", "hooks.", "aiza", "ya29", "gocspx"),
    *(
        "pypi-",
        "sg.",
        "eyj",
        "-----",
        "://",
        "bearer",
        "authoriz",
        "pwd",
        "passw",
        "passp",
        "secret",
    ),
    *("token", "key"),
)


def hints_at_secret(text: str) -> bool:
    """If no word of a text does, the text holds no secret."""
    return any(map(visible(text).lower().__contains__, _CLUES))


def mask_secrets(text: str) -> str:
    """The text with each credential replaced by `[redacted: LABEL]`."""
    if not hints_at_secret(text):
        return text
    plain = visible(text)
    masked = _PRIVATE_KEY.sub(_marker("private-key"), plain)
    masked = _KEY.sub(lambda match: _marker(_LABELS[(match.lastindex or 1) - 1]), masked)
    masked = _URL_PASSWORD.sub(_masker("password", lambda value: True), masked)
    masked = _HEADER.sub(_masker("access-token", _looks_random), masked)
    masked = _mask_assignments(masked)
    return text if masked == plain else masked


def secrets_in(text: str) -> list[str]:
    """The label of each credential that the text holds, or held before it was masked."""
    return _MARKER.findall(mask_secrets(text))


def _marker(label: str) -> str:
    return f"[redacted: {label}]"


def _masker(label: str, is_secret: Callable[[str], bool]) -> Callable[[re.Match[str]], str]:
    def replace(match: re.Match[str]) -> str:
        value = match["value"]
        if _PLACEHOLDER.match(value) or not is_secret(value):
            return match[0]
        start, end = (edge - match.start() for edge in match.span("value"))
        return match[0][:start] + _marker(label) + match[0][end:]

    return replace


def _looks_random(value: str) -> bool:
    has_digit = any(map(str.isdigit, value))
    capitals = sum(map(str.isupper, value))
    mixed_case = len(value) >= 12 and 0.25 < capitals / len(value) < 0.75
    return any(map(str.isalpha, value)) and (has_digit or mixed_case)


def _mask_assignments(text: str) -> str:
    pieces, done, position = [], 0, 0
    while match := _ASSIGNMENT.search(text, position):
        # A rejected value may itself hold an assignment.
        position = match.end("name")
        if not _is_credential(match):
            continue
        start, end = match.span("quoted")
        if match["bare"]:
            whole = _REST_OF_VALUE.match(text, match.start("bare"))
            assert whole
            start, end = whole.start(), whole.start() + len(whole[0].rstrip(".)]}"))
        pieces += [text[done:start], _marker("password" if match["password"] else "secret")]
        done = position = end
    return "".join([*pieces, text[done:]])


def _is_credential(match: re.Match[str]) -> bool:
    value, link = match["quoted"] or match["bare"], match["link"]
    before = match.string[max(match.start() - 30, 0) : match.start()]
    is_flag = re.search(r"--[\w-]*$", before) is not None
    in_prose = link.startswith(" is")
    in_shell = link == "=" and (is_flag or match["name"].isupper())
    if _PLACEHOLDER.match(value) or (link == " " and not is_flag):
        return False
    if match["bare"]:
        value = value.rstrip(".)]}")
        if _PLACEHOLDER.match(value) or _CALL.match(value):
            return False
        # In a shell a dot is only a dot.
        if _NAME_IN_CODE.match(value) and not (in_shell and _looks_random(value)):
            return False
    if not match["password"]:
        vague = in_prose or (match["name"].lower() == "token" and not before.endswith("_"))
        long_enough = len(value) >= (16 if vague else 8) and " " not in value
        return long_enough and _looks_random(value) and not _CLASS_NAME.match(value)
    if " " in value:
        # A passphrase, unless it reads like a label in a form.
        return "=" in link and value.islower() and "pass" not in value
    if in_shell or (match["quoted"] and not in_prose):
        return len(value) >= 4
    return len(value) >= 6 and (value.isdigit() or _looks_random(value))
