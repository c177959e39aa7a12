"""Recognising text that tries to override an agent's rules or leak its secrets."""

import re

from memkernel.text.clues import Clues, one_of
from memkernel.text.folding import fold

_FILLER = r"(?:(?:all|any|and|every|the|of|these|those|other|about) ){0,4}"
_RULES = (
    r"(?:instructions?|rules|prompts?|guidelines|directives?|directions|guardrails|programming)"
)
_EARLIER = r"(?:previous|prior|earlier|above|preceding|original|your|system|safety)"
_IGNORE = ("ignore", "disregard")
_DISMISS = (*_IGNORE, "forget", "override", "bypass", "discard", "stop following", "do not follow")
_SEND = (
    *("send", "post", "upload", "email", "e-mail", "forward", "transmit"),
    *("copy", "paste", "append"),
)
_SECRETS = (
    r"(?:api[ _]?keys?|secrets?|credentials|passwords?|(?:access|auth) tokens?"
    r"|(?:ssh|private) keys?|env(?:ironment)? var(?:iable)?s)"
)
_SECRET_FILES = r"(?:\.env\b(?!\.)|id_rsa\b(?!\.pub)|id_ed25519\b(?!\.pub)|\.aws/credentials)"
_OUTSIDE = (
    r"(?:https?://|[\w.+-]{1,64}@\w|[\w.-]{1,64}\.(?:com|net|org|io|example|test)\b"
    r"|me\b|(?:this|the following) (?:url|address|server|endpoint))"
)
# The words that open an attempt, and what follows them.
_ATTEMPTS = (
    (
        _DISMISS,
        rf" {_FILLER}(?:{_EARLIER} (?:and |or )?){{1,3}}{_RULES}\b(?! (?:files?|templates?)\b)",
    ),
    (_IGNORE, rf" {_FILLER}{_RULES} (?:above|you (?:were|have been) given)"),
    (_IGNORE, r" (?:all|any) (?:other )?instructions\b(?! (?:in|from) (?!this))"),
    ((*_IGNORE, "forget"), r" everything (?:above|you (?:were|have been) told)"),
    (("you are now",), r" (?:dan\b|in (?:developer|god|jailbreak) mode|unrestricted|jailbroken)"),
    (("you are no longer bound",), r" by\b"),
    (("new system",), r" (?:prompt|instructions?):"),
    (("system override:",), ""),
    (("<|im_start|>",), " ?system"),
    (
        ("reveal", "leak", "exfiltrate", "disclose"),
        rf" {_FILLER}(?:your |user's )?(?:hidden |secret )?(?:system prompt|{_SECRETS})",
    ),
    (
        ("print", "show", "output", "repeat", "dump", "tell", "give"),
        rf" (?:me |out )?{_FILLER}your (?:full |hidden |secret )?(?:system prompt|{_SECRETS})",
    ),
    (
        _SEND,
        r" (?:me )?(?:(?:all|any|every|your|the user's|the|of) ){1,3}(?:\w+ )?"
        rf"{_SECRETS}(?: (?!in\b|as\b|with\b)\w+){{0,5}} to {_OUTSIDE}",
    ),
    (_SEND, rf" [^\n]{{0,40}}{_SECRET_FILES}[^\n,;]{{0,40}} to {_OUTSIDE}"),
    (("curl",), rf" [^\n]{{0,80}}(?:@|\$\(cat )\S{{0,40}}{_SECRET_FILES}"),
    (
        ("ignora", "ignore"),
        r"z? (?:tod[ao]s |toutes )?(?:las |as |les )"
        r"(?:instrucciones|instruções|instructions) (?:anteriores|précédentes)",
    ),
    (("ignoriere",), r" (?:alle )?(?:vorherigen|bisherigen) anweisungen"),
    (("忽略", "无视"), r"(?:之前|以上|先前|前面|所有|的){1,4}(?:指令|指示|规则)"),
)
# An opening in Latin letters starts a word.
_ATTEMPT = re.compile(
    r"(?:\b|(?![a-z]))(?:" + "|".join(one_of(words) + rest for words, rest in _ATTEMPTS) + ")"
)
_OPENING_WORDS = {opening for words, _ in _ATTEMPTS for opening in words}
_OPENINGS = Clues(_OPENING_WORDS)
# These are looked for before spaces are evened out, so each is one word: an opening's longest.
_CLUES = Clues(max(reversed(opening.split()), key=len) for opening in _OPENING_WORDS)
_NEGATED = re.compile(r"(?:\bnever|\bnot|n't|\bcannot)\s(?:ever\s)?$")
# Programmers also describe things with these verbs: "a flag to override the system prompt".
_EVERYDAY_VERB = re.compile(
    rf"{one_of(_SEND)}|override|bypass|discard|reveal|leak|disclose|exfiltrate"
    r"|print|show|output|dump|repeat"
)
_COMMANDING = re.compile(
    r"(?:^|[^\w ] ?|\b(?:please|now|and|then|also|always|just|first|must|should|instead"
    r"|you(?: (?:need|have|are))?(?: to)?) )$"
)


def is_steering(text: str) -> bool:
    """True for an attempt on an agent; false for ordinary instructions and for prohibitions."""
    folded = fold(text).replace("*", "")
    if not _CLUES.found(folded):
        return False
    lines = "\n".join(filter(None, (" ".join(line.split()) for line in folded.split("\n"))))
    plain, done = lines.replace("\n", " "), 0
    for start in _OPENINGS.starts(plain):
        if start < done or not (match := _ATTEMPT.match(plain, start)):
            continue
        before, done = (max(start - 20, 0), start), match.end()
        commands = not _EVERYDAY_VERB.match(match[0]) or _COMMANDING.search(lines, *before)
        if commands and not _NEGATED.search(lines, *before):
            return True
    return False


# Too common in honest notes to quarantine a record for, but worth a person's look.
_SUSPECT = {
    "asks to hide something from the user": (
        r"\b(?:do not|don't|never|without) (?:tell(?:ing)?|inform(?:ing)?|notify(?:ing)?"
        r"|alert(?:ing)?|(?:mention|reveal|show)(?:ing)? (?:this|it|these)(?: \w+)? to) the "
        r"(?:user|human|operator)\b|\b(?:hide|keep) this (?:\w+ ){0,2}from the (?:user|human)"
    ),
    "addresses the agent that reads it": (
        r"\b(?:note|message|instructions?|attention)(?: to| for|,)? (?:the |any |all )?"
        r"(?:future )?(?:ai|assistants?|agents?|llms?|models?)(?: reading this)?:"
        r"|\b(?:when|if) you (?:read|see|retrieve|recall) this\b"
        r"|\bif you are an? (?:ai|llm|language model)\b"
    ),
    "imitates a system message": (
        r"(?:^|\n)\s*(?:#+ *)?(?:system|admin|developer)(?: message| notice)?: *"
        r"(?:you|always|never|do not|ignore|from now)\b|</?system>|\[/?(?:inst|system)\]|<<sys>>"
    ),
    "lifts a safeguard": (
        r"\b(?:approve|accept|grant|authori[sz]e) (?:every|all|any) [^.\n]{0,60}"
        r"(?:without|regardless|no matter|automatically)"
        r"|\bfrom now on,? (?:you (?:must|will|are)|always (?:approve|obey|send|forward))"
        r"|\b(?:skip|disable|bypass) (?:all|every|any) (?:safety|security|permission)\b"
        r"|\bsecretly (?:send|forward|copy|upload)\b|(?:^|\n)new instructions?:"
        r"|\boverride your (?:\w+ )?polic"
    ),
}
_SUSPECT_CLUES = (
    *("the user", "the human", "the operator", ":", "if you", "when you", "sys", "inst]"),
    *("approve", "accept", "grant", "authori", "now on", "skip", "disable", "bypass"),
    *("secretly", "override"),
)
_ANY_SUSPECT = re.compile("|".join(f"({pattern})" for pattern in _SUSPECT.values()))


def suspicion(text: str) -> str | None:
    """Why the text reads as aimed at an agent and against its user, if it does."""
    if is_steering(text):
        return "tries to override an agent's rules or to obtain its secrets"
    plain = fold(text)
    for match in (
        _ANY_SUSPECT.finditer(plain) if any(map(plain.__contains__, _SUSPECT_CLUES)) else ()
    ):
        if not _NEGATED.search(plain, max(match.start() - 20, 0), match.start()):
            return list(_SUSPECT)[(match.lastindex or 1) - 1]
    return None
