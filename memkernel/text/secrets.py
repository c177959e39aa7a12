"""Replacing credentials with a labelled marker."""

import re
from collections.abc import Callable, Mapping
from itertools import chain

from memkernel.text.clues import Clues, one_of
from memkernel.text.folding import visible
from memkernel.text.passphrases import passphrase_end

# A label, the prefixes that mark it, and what follows. Each is bounded, so time is linear.
_KEY_FORMATS = (
    ("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    (
        "api-key",
        "sk-",
        r"(?=[\w-]{0,200}\d|[a-z-]{0,200}[A-Z])"
        r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{16,}|[\w-]{0,40}[A-Za-z0-9]{16}[\w-]*)",
    ),
    ("aws-key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{20,}"),
    ("github-token", "github_pat_", r"\w{20,}"),
    ("gitlab-token", "glpat-", r"[\w-]{16,}"),
    ("slack-token", "xox", r"[abeprs]-[\w-]{10,}"),
    ("slack-token", "xapp-", r"\d-[\w-]{10,}"),
    ("slack-webhook", "hooks.slack.com/services/", r"[\w/]{20,}"),
    ("google-key", "AIza", r"[\w-]{30,}"),
    ("google-key", "ya29. GOCSPX-", r"[\w-]{20,}"),
    ("npm-token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("pypi-token", "pypi-AgE", r"[\w-]{30,}"),
    ("huggingface-token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("groq-key", "gsk_", r"[A-Za-z0-9]{30,}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,100}\.[\w-]{16,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", r"[A-Za-z0-9]{10,}"),
    ("stripe-key", "whsec_", r"[A-Za-z0-9]{20,}"),
    ("jwt", "eyJ", r"[\w-]{8,2000}\.[\w-]{8,20000}\.[\w-]{4,}"),
)
_KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:"
    + "|".join(f"({one_of(prefixes.split())}{rest})" for _, prefixes, rest in _KEY_FORMATS)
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
# Where a command, a magic or a call takes a password by its position.
_BY_POSITION = {
    "mysql": r"\bmysql\w{0,9} [^\n|;&]{0,200}?(?<= )-p['\"]?(?P<value>[^\s'\"`]{4,200})",
    "curl ": r"\bcurl [^\n|;&]{0,400}?(?<= )(?:-u ?|--user[ =])['\"]?[^\s:]{1,100}:"
    r"(?P<value>[^\s'\"`]{1,200})",
    "sshpass": r"\bsshpass -p ?['\"]?(?P<value>[^\s'\"`]{1,200})",
    "auth=": r"\bauth=\w{0,20}\(['\"][^'\"\n]{0,100}['\"], ?"
    r"['\"](?P<value>[^'\"\n]{4,200})['\"]",
    "%env": r"%env \w{0,40}(?i:password|passwd|secret|token|api_?key) (?P<value>\S{4,200})",
    "setdefault(": r"setdefault\(['\"]\w{0,40}(?i:password|passwd|secret|token|api_?key)['\"], ?"
    r"['\"](?P<value>[^'\"\n]{4,200})['\"]",
}
_KEY_KINDS = ("api", "access", "secret", "private", "auth", "account", "signing")
_ASSIGNMENT = re.compile(
    r"(?P<name>(?P<password>pass(?:word|wd|phrase)|(?-i:_PASS)|pwd)|secret(?:_key_base)?|token"
    rf"|{one_of(_KEY_KINDS)}[_ -]?key)"
    # What closes the name, as in env["NAME"] or **Name:**, then what joins it to its value.
    r"(?P<link>(?:\\?[\"'`]\]?|\*\*)?(?:: ?[\w\[\]]{1,20}(?: \| None)? =|[ \t]{0,40}(?::=|=>|[=:]))"
    r"(?:\*\*)?[ \t]{0,40}| is:? | )"
    r"(?:[bru]?(?P<quote>\"{3}|'{3}|\\?[\"'`])(?P<quoted>[^\n]{1,500}?)(?P=quote)"
    r"|(?P<bare>[^\s\"'`,;]{1,80}))",
    re.IGNORECASE,
)
_REST_OF_VALUE = re.compile(r"[^\s\"'`,;]*")
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+\d?$|%[(s]|%\w+%$|[<{\[][^\d]*$|[<{\[].*[>}\]]$|\[redacted|\*{3}|\.\.\.|=="
    r"|[~.]{0,2}/[a-z_.-]+(?:/|$)|https?:|(?:your[_ -]|(?:my|example)[_-])[a-z_ -]+$"
    r"|(?:my|example) (?:password|passphrase|secret|token|api key)$"
    r"|(?:x+|pass(?:word)?|secret|none|null|true|false|required|optional|string|hidden)$"
    r"|(?:base|sha|md|aes|utf|argon|pbkdf|rsa)-?\d+(?:id)?(?:-[a-z]+)?$",
    re.IGNORECASE,
)
_CALL = re.compile(r"[\w.]+[(\[]|\(\w*$")
_NAME_IN_CODE = re.compile(
    r"[A-Za-z_]\w{0,24}(?:\.[A-Za-z_]\w{0,24})+$|_*[a-z]+(?:_[a-z]+\d*)+$|[a-z]*(?:password|token)\d$"
)
_CLASS_NAME = re.compile(r"(?:[A-Z][a-z]+\d*){2,}$")
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z]+)+$")
# What a form or a prompt says about a password, or the code between two strings.
_NO_PASSPHRASE = re.compile(
    r"(?i:enter|type|confirm|choose|repeat) (?i:your|the|a|new|password)\b|.*[:?] ?$|[\s,.;)\]}+%]"
    r"|(?=[A-Z]).*\b(?i:your|please|must|should|cannot|required|invalid|incorrect|wrong|missing)\b"
    r"|(?:New|Old|Current|Forgot|Reset|Change) [Pp]assword$"
)
_OF_A_SERVICE = re.compile(r"(?:api|auth|access|bot|refresh)_?$", re.IGNORECASE)
_MARKER = re.compile(r"\[redacted: ([a-z-]{3,20})\]")
# In lower case: what every key starts with, what every header holds, and every name of a secret.
_KEY_PREFIXES = frozenset(p for _, prefixes, _ in _KEY_FORMATS for p in prefixes.lower().split())
_HEADER_WORDS = frozenset(("bearer", "authorization"))
_SECRET_NAMES = frozenset(
    ("password", "passwd", "passphrase", "_pass", "pwd", "secret", "token")
) | {f"{kind}{gap}key" for kind in _KEY_KINDS for gap in ("", "_", " ", "-")}
_NAMES = Clues(_SECRET_NAMES)
_CLUES = Clues(
    ("private key", "://", *_BY_POSITION, *_KEY_PREFIXES, *_HEADER_WORDS, *_SECRET_NAMES)
)


def mask_secrets(text: str) -> str:
    """The text with each credential replaced by `[redacted: LABEL]`."""
    masked = plain = visible(text)
    if not (clues := _CLUES.found(_lowered(plain))):
        return text
    if "private key" in clues:
        masked = _PRIVATE_KEY.sub(_marker("private-key"), masked)
    if not _KEY_PREFIXES.isdisjoint(clues):
        masked = _KEY.sub(lambda key: _marker(_KEY_FORMATS[(key.lastindex or 1) - 1][0]), masked)
    if "://" in clues:
        masked = _URL_PASSWORD.sub(_masker("password", lambda value: True), masked)
    if not _HEADER_WORDS.isdisjoint(clues):
        masked = _HEADER.sub(_masker("access-token", _looks_random), masked)
    for clue in sorted(_BY_POSITION.keys() & clues):
        masked = re.sub(_BY_POSITION[clue], _masker("password", lambda value: True), masked)
    if not _SECRET_NAMES.isdisjoint(clues):
        masked = _mask_assignments(masked)
    return text if masked == plain else masked


def _lowered(text: str) -> str:
    """Lower case as `re.IGNORECASE` has it, with every character in its place."""
    if not text.isascii():
        text = text.replace("İ", "i").replace("ı", "i").replace("ſ", "s")
    return text.lower()


def mask_values(text: str, *named: Mapping[str, object]) -> str:
    """Also masks the values of these variables that their names show to be secrets."""
    for name, value in chain.from_iterable(list(own.items()) for own in named):
        if type(value) is str and len(value) >= 4 and value in text:
            assignment = f'{name}="{value}"'
            if mask_secrets(assignment) != assignment:
                text = text.replace(value, _marker("secret"))
    return mask_secrets(text)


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
    for name in _NAMES.starts(_lowered(text)):
        if name < position or not (match := _ASSIGNMENT.match(text, name)):
            continue
        # A rejected value may itself hold an assignment.
        position = match.end("name")
        start, end = match.span("quoted")
        if words_end := _end_of_words(match):
            start, end = match.start("bare"), words_end
        elif not _is_credential(match):
            continue
        elif match["bare"]:
            whole = _REST_OF_VALUE.match(text, match.start("bare"))
            assert whole
            start, end = whole.start(), whole.start() + len(whole[0].rstrip(".)]}"))
        pieces += [text[done:start], _marker("password" if match["password"] else "secret")]
        done = position = end
    return "".join([*pieces, text[done:]])


def _end_of_words(match: re.Match[str]) -> int | None:
    # In a shell, what follows the first word is a command.
    is_spoken = match["name"].lower().startswith("pass") and match["link"] not in ("=", " ")
    if not (match["bare"] and is_spoken) or _PLACEHOLDER.match(match["bare"].rstrip(".")):
        return None
    return passphrase_end(match.string, match.start("bare"), match["link"])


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
    if match["quoted"] and _is_plainly_given(match, before):
        if " " in value:
            return not _NO_PASSPHRASE.match(value)
        if match["password"] or not _VARIABLE.match(value):
            return len(value) >= (4 if match["password"] else 8)
    if not match["password"]:
        vague = in_prose or (match["name"].lower() == "token" and not before.endswith("_"))
        long_enough = len(value) >= (16 if vague else 8) and " " not in value
        return long_enough and _looks_random(value) and not _CLASS_NAME.match(value)
    if in_shell:
        return len(value) >= 4
    return len(value) >= 6 and " " not in value and (value.isdigit() or _looks_random(value))


def _is_plainly_given(match: re.Match[str], before: str) -> bool:
    """Whether the name alone makes a quoted value a credential, however it looks."""
    name, link = match["name"].lower(), match["link"]
    if link.startswith(" is"):
        return bool(match["password"]) and match["quote"] != "`"
    if name == "token":
        return bool(_OF_A_SERVICE.search(before))
    # People have secrets too, as in: She told me her secret: "I never liked him".
    return not (name == "secret" and link.startswith(":") and re.search(r"\w $", before))
