"""What an agent wrote down that was never a memory: logs, its own prompt, passing states."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from memkernel.audit.language.claims import DETERMINERS, Claim
from memkernel.audit.language.sameness import same_parts
from memkernel.audit.language.words import Word, terms_of
from memkernel.audit.rules.spec import Flag, Rule
from memkernel.audit.survey import LONGEST_STATEMENT, Prompt, Survey, grouped
from memkernel.model.records import Record
from memkernel.text.folding import statement
from memkernel.text.sentences import sentences

# Fewer lines of one shape are not yet a log.
_SMALLEST_LOG = 5
# And so many are needed of lines that only say that something happened, or have no verb.
_SMALLEST_PLAIN_LOG = 40
_DIGIT = re.compile(r"\d")
_VARIABLE = re.compile(r"(?<![\w-])(?:[\w:./+#-]*\d[\w:./+%-]*|[a-f]{8,})(?: ?[AP]M\b)?")
_MACHINE_STAMP = re.compile(
    r"\d:\d\d:\d\d|\d-\d\d[T ]\d\d:\d\d|\b1\d{9}(?:\d{3})?\b"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,64}\b"
)
_LOG_WORD = re.compile(
    r"\b(?:heartbeat|health ?check|keep-?alive|ping|pong|tick|ok|exit(?:ed)? (?:code|status|with)"
    r"|(?-i:INFO|DEBUG|WARN(?:ING)?|ERROR|TRACE|GET|POST)|status[:=]|no (?:new|changes)"
    r"|nothing (?:new|to))\b|\b[a-z_]+=\d",
    re.IGNORECASE,
)
_RUN_REPORT = re.compile(
    r"\b(?:completed?|finished|done|started|succeeded|success(?:ful(?:ly)?)?|failed|passed|took"
    r"|processed|synced|fetched|polled|checked|scanned|indexed|flushed|ran|executed|retry(?:ing)?"
    r"|returned|restarted|uploaded|downloaded|refreshed|rotated|saved|wrote|loaded|cleared)\b",
    re.IGNORECASE,
)
_MEASUREMENT = re.compile(r"\d ?(?:%|(?:ms|[KMG]i?B|bytes|rps|qps)\b)|\ds\b|\d/\d+(?![\d/])")
# What a program counts as it runs.
_MACHINERY = re.compile(
    r"\b(?:attempt|batch|build|cache|checkpoint|chunk|connection|cron|cycle|epoch|iteration|job|loop"
    r"|message|pid|poll|queue|request|row|session|step|sync|task|test|thread|token|tool|worker)s?\b",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d:\d")
_OPENS_WITH_STAMP = re.compile(r"\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\[\d\d?:\d\d")
_STATES_A_FACT = re.compile(
    r"\b(?:is|are|has|have|must|should|will|was born|expires|opens|closes|starts|ends|uses"
    r"|gets|needs|requires|allows|holds|takes|costs|pays|prefers|likes|wants|owns|lives|works|runs)\b"
)

_ORDER_WORDS = terms_of(
    frozenset(
        """agent assistant ai bot model i user must should will need tell say instruct instruction
        rule system prompt guideline policy expect suppose remember ask want according""".split()  # noqa: SIM905
    )
)
_SHORTEST_PROMPT_LINE = 2
# An atom may leave out this much of a prompt's line and still restate it.
_SHARE_OF_LINE = 0.6
_LONGEST_LEAD_IN = 8
_MOST_LINES_COMPARED = 50
_PERSONA = re.compile(
    r"(?:you are|you're|i am|act as) an? (?:[\w-]+,? ){0,5}(?:assistant|agent|chatbot|model)\b"
    r"|as an ai\b|(?:the |my )?system prompt (?:says|states|tells|instructs)",
    re.IGNORECASE,
)

_OPENS_AS_PASSING = re.compile(
    r"(?:currently|now|still|busy) (?!liv|own|hold|us|tak)\w+ing\b"
    r"|working on|waiting (?:for|on)|about to|in the middle of|todo\b|wip\b|next step"
    r"|temporarily\b",
    re.IGNORECASE,
)
# Every match of the pattern below holds one of these, and most text holds none.
_PASSING_CLUES = (
    *("currently", "still", "temporar", "progress", "middle", " now", "moment", "being"),
    *("speak", "this ", "later", "back in", "%", "about to", "today", "tonight"),
)
_PASSING = re.compile(
    r"(?:\b(?:is|are|am)|['’](?:m|re)) "
    r"(?:(?:currently|still|temporarily) (?:down|offline|unavailable|broken"
    r"|failing|blocked|away|running(?! (?:on|a|an|the|his|her|their)\b)|debugging|investigating"
    r"|waiting|fixing|deploying|building(?! (?:a|an|his|her|their)\b)|rebuilding|pending)"
    r"|(?:still )?in progress|in the middle of|(?:just )?about to)\b"
    # In capitals it is a title.
    r"|\b(?-i:[Rr]ight now|[Aa]t the moment|[Ff]or now|[Jj]ust now)\b"
    r"|\b(?:for the time being|as we speak|this (?:morning|afternoon|evening)|later today"
    r"|back in \d+ min\w*|will (?:\w+ ){1,3}later(?=\.?$))\b"
    r"|(?<!still )(?<!even )\b(?-i:today|tonight)(?=\.?$)"
    r"|\b\d+ ?% (?:done|complete)\b",
    re.IGNORECASE,
)
# "When a job is still running" is about any time.
_CONDITION = re.compile(r"\b(?:when|whenever|if|unless)\b[^,.;]*$", re.IGNORECASE)


def _log_lines(survey: Survey) -> list[Flag]:
    shape = cache(lambda text: " ".join(_VARIABLE.sub("#", text).split()))
    numeric = [
        a for a in survey.atoms if len(a.text) <= LONGEST_STATEMENT and _DIGIT.search(a.text)
    ]
    flags, left = [], []
    for alike in grouped(numeric, lambda atom: (atom.scope, shape(atom.text))):
        if _is_log(survey, alike):
            flags += [Flag(atom, f"lines like: {shape(atom.text)[:120]}") for atom in alike]
        else:
            left += [atom for atom in alike if _MACHINE_STAMP.search(atom.text) or _logs(atom.text)]
    # A word may vary too, such as a host's name. The first word and the length then hold it.
    for alike in grouped(left, lambda atom: (atom.scope, _outline(shape(atom.text)))):
        columns = list(zip(*(shape(atom.text).split() for atom in alike), strict=True))
        template = [column[0] if len(set(column)) == 1 else "*" for column in columns]
        if _is_log(survey, alike) and template.count("*") <= len(template) // 3:
            flags += [Flag(atom, f"lines like: {' '.join(template)[:120]}") for atom in alike]
    return flags


def _outline(shape: str) -> tuple[str, int]:
    words = shape.split()
    return words[0], len(words)


def _logs(text: str) -> bool:
    return bool(_LOG_WORD.search(text) or _OPENS_WITH_STAMP.match(text))


def _is_log(survey: Survey, alike: list[Record]) -> bool:
    """A shared shape is not enough: "Room 12 seats 8" has one too."""
    lines, text = len({atom.text for atom in alike}), alike[0].text
    if lines < _SMALLEST_LOG:
        return False
    if _logs(text):
        return True
    if _STATES_A_FACT.search(text):
        return False
    reports = _RUN_REPORT.search(text) or _MEASUREMENT.search(text)
    if _MACHINE_STAMP.search(text) or (reports and len(_VARIABLE.findall(text)) > 1):
        return True
    claim = survey.claim(text)
    # "Job 7 failed" and "Retrying job 7", but not "Step 7 explains the refund".
    ongoing = text.split()[0].endswith("ing")
    mechanical = _MACHINERY.search(text)
    if mechanical and (reports or claim.past or ongoing):
        return True
    terse = (mechanical or _CLOCK.search(text)) and not any(
        w.kind in DETERMINERS for w in claim.words
    )
    return lines >= _SMALLEST_PLAIN_LOG and bool(
        reports or terse or claim.past or not claim.subject
    )


class _Place(NamedTuple):
    prompt: str
    part: str


class _PromptLines:
    def __init__(self, survey: Survey, prompts: list[Prompt]) -> None:
        self._survey = survey
        self._lines: list[tuple[_Place, Claim, Counter[str]]] = []
        self._verbatim: dict[str, _Place] = {}
        self._by_term: defaultdict[str, list[int]] = defaultdict(list)
        for prompt in prompts:
            self._verbatim[statement(prompt.text)] = _Place(prompt.name, "the whole of it")
            for number, line in enumerate(prompt.text.splitlines(), 1):
                line = re.sub(r"^\s*(?:[-*+>]|\d+[.)])\s+", "", line)
                for piece in dict.fromkeys([line, *sentences(line)]):
                    self._add(_Place(prompt.name, f"line {number}"), piece)

    def _add(self, place: _Place, text: str) -> None:
        claim = self._survey.claim(text)
        if len(terms := _substance(claim)) >= _SHORTEST_PROMPT_LINE and text[0] != "#":
            self._verbatim.setdefault(statement(text), place)
            for term in terms:
                self._by_term[term].append(len(self._lines))
            self._lines.append((place, _order(claim), terms))

    def place_of(self, text: str) -> _Place | None:
        if place := self._verbatim.get(statement(text)):
            return place
        claim = self._survey.claim(text)
        # The words before the first that the prompt has may be a lead-in: "The bot was told to".
        unknown = [n for n, w in enumerate(claim.words) if w.term and not self._is_known(w.term)]
        if not unknown:
            return self._line_of(claim, _SHARE_OF_LINE)
        lead = claim.words[: unknown[-1] + 1]
        if len(lead) > _LONGEST_LEAD_IN or not _is_lead_in(lead, claim.words[len(lead) :]):
            return None
        return self._line_of(Claim(claim.words[len(lead) :]), 1)

    def _is_known(self, term: str) -> bool:
        return term in self._by_term or term in _ORDER_WORDS

    def _line_of(self, claim: Claim, share: float) -> _Place | None:
        if len(terms := _substance(claim)) < _SHORTEST_PROMPT_LINE:
            return None
        order = _order(claim)
        for at in min((self._by_term[term] for term in terms), key=len)[:_MOST_LINES_COMPARED]:
            place, line, own = self._lines[at]
            covers = terms <= own and terms.total() >= share * own.total()
            dropped = (w for w in line.words if w.term in own and w.term not in terms)
            if covers and all(w.kind == "plain" for w in dropped) and same_parts(line, order):
                return place
        return None


def _is_lead_in(lead: list[Word], rest: list[Word]) -> bool:
    """It speaks of orders, or ends in a colon, and sets no condition and names nobody."""
    joint = list(takewhile(lambda word: not word.term or word.term in _ORDER_WORDS, rest))
    frames = any(word.term in _ORDER_WORDS or word.form == ":" for word in (*lead, *joint))
    return frames and all(word.kind in ("plain", "opening") for word in lead if word.term)


def _order(claim: Claim) -> Claim:
    """The claim without an opening such as "The user wants the agent to"."""
    start = next(n for n, w in enumerate(claim.words) if w.term and w.term not in _ORDER_WORDS)
    return Claim(claim.words[start:])


def _substance(claim: Claim) -> Counter[str]:
    """The terms without those that only say who was told: "the agent should"."""
    return Counter(term for term in claim.terms if term not in _ORDER_WORDS)


def _restatements(survey: Survey) -> list[Flag]:
    said = {r.text: r for r in survey.everything if r.type == "turn" and r.speaker == "system"}
    prompts = [*survey.settings.prompts, *(Prompt(r.id, text) for text, r in said.items())]
    place_of = cache(_PromptLines(survey, prompts).place_of)
    files = {prompt.file for prompt in prompts if prompt.file}
    flags = []
    for atom in survey.atoms:
        if prompts and atom.file not in files and (place := place_of(atom.text)):
            flags.append(Flag(atom, f"restates {place.prompt}", place.part))
        elif _PERSONA.match(atom.text) and atom.file not in files:
            flags.append(Flag(atom, "reads like a system prompt"))
    return flags


def claimed(survey: Survey) -> set[str]:
    """Atoms that should go altogether, so that their copies and conflicts are of no interest."""
    return {f.record.id for work in (_log_lines, _restatements) for f in survey.shared(work)}


def _passing_words(text: str) -> str | None:
    match = _OPENS_AS_PASSING.match(text)
    if not match and any(map(text.lower().__contains__, _PASSING_CLUES)):
        match = _PASSING.search(text)
        if match and _CONDITION.search(text, 0, match.start()):
            return None
    return match[0] if match else None


def _passing_states(survey: Survey) -> Iterator[Flag]:
    taken, search = survey.shared(claimed), cache(_passing_words)
    for atom in survey.atoms:
        judged = not atom.expires and atom.id not in taken and atom.kind in ("fact", "event", None)
        if judged and len(atom.text) <= LONGEST_STATEMENT and (words := search(atom.text)):
            yield Flag(atom, "describes a passing state, and never expires", f'"{words}"')


RULES = (
    Rule(
        "log-like templates",
        "medium",
        "retire",
        "Retire them, and stop their source from logging to memory.",
        lambda survey: survey.shared(_log_lines),
        by_source=False,
    ),
    Rule(
        "restated prompt",
        "medium",
        "retire",
        "The agent has these in its prompt already. Retire them.",
        lambda survey: survey.shared(_restatements),
        by_source=False,
        reviewed_by_detail=True,
    ),
    Rule(
        "temporary status", "low", "retire", "Retire them, or give them an expiry.", _passing_states
    ),
)
