"""What the audit knows of English. A word that is not listed only ever equals itself.

An embedding puts "enable" as close to "disable" as to "turn on", so synonyms and opposites are
listed and never guessed.
"""

from importlib.resources import files


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _sets(text: str) -> list[list[str]]:
    return [[entry.strip() for entry in line.split(",")] for line in text.split(";")]


def _listed(name: str) -> list[list[str]]:
    lines = (files(__package__) / name).read_text("utf-8").splitlines()
    return [line.split(", ") for line in lines[1:]]


# Words that give structure and no content, by the part that they play.
GLUE = {
    "be": _words("is are am was were be been being"),
    "have": _words("has have had having"),
    "the": _words("the this these those"),
    "a": _words("a an"),
    "whose": _words("his her their its our my your"),
    "place": _words("in at on inside upon"),
    "every": _words("every each per"),
    "to": _words("to into onto"),
    "for": _words("for"),
    "with": _words("with via"),
    "by": _words("by"),
    "of": _words("of"),
    "as": _words("as"),
    "and": _words("and but while whereas"),
    "which": _words("what which who whom where that something someone"),
    "filler": _words(
        """do does did it we you there also really very quite truly just simply actually indeed
        currently presently now nowadays still always all any please definitely certainly
        basically totally exactly such anymore ever occurs occur happens happen genuinely
        honestly clearly obviously personally absolutely extremely highly strongly kindly
        exist exists"""
    ),
}
# Glue of one family, in its choices. A statement may leave a choice out, but not make another.
RIVAL_GLUE = _sets(
    """any, all every each; always, usually typically normally generally, currently presently now
    nowadays still; never, anymore; it, we, you"""
)
# After "not" these deny only a part.
DEGREES = _words("very really quite all exactly totally extremely highly strongly just simply")
# These say less than the same statement does without them.
PORTIONS = _words(
    "most some few several part partly partially mostly rarely seldom sometimes almost merely"
)
# Prepositions that are one between the same two words.
SAME_LINKS = {
    "into": "to",
    "onto": "to",
    "upon": "on",
    "inside": "in",
    "each": "every",
    "per": "every",
}
TIMES_OF_DAY = _words("morn afternoon evening night weekend weekday")
# After a noun or "is" these say nothing: "a dog called Rex", but not "Ana called Rex".
LINKING = _words("named called known situated located scheduled")
# These change the meaning of what follows them, so they must stay with it.
MARKERS = _words(
    """before after until since during from over under above below than if unless because when
    only except without against about between within behind near instead despite then"""
)
NEGATIONS = _words(
    """not no never cannot neither nor none nicht kein keine nie não nunca pas jamais non niet
    не нет 不 没 沒"""
)
PAST = _words("was were did had")
MODALS = _words("will would can could may might must should shall")
CONTRACTIONS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
NEGATED_STEMS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
IRREGULAR_PARTICIPLES = _words("set put cut read run hit shut split hurt let born")

# The first of each set stands for the others.
SYNONYMS = _listed("synonyms.txt")
RIVALS = _listed("rivals.txt")
# Other names of one thing, as they are written. Other names never match.
ALIASES = {
    "Postgres": "PostgreSQL",
    "Mongo": "MongoDB",
    "K8s": "Kubernetes",
    "k8s": "Kubernetes",
    "Golang": "Go",
    "JS": "JavaScript",
    "TS": "TypeScript",
    "Node.js": "Node",
    "NodeJS": "Node",
    "USA": "US",
    **{day[:3]: day for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")},
}
ABBREVIATIONS = _words("Dr Mr Mrs Ms Prof St Jr Sr Inc Ltd Corp vs approx")
# These only name the class of a word that is there too, as in "the Polish language".
LIGHT = _words(
    """name way period diet language kind sort type value amount thing total duration year age
    number drink beverage habit fact option version date size"""
)
SOFTENING = _words("bit usually")
# Said of a thing and not a person, these only tell where it is.
WHEREABOUTS = _words("live host run store sit find deploy")
PERSONS = _words(
    """user customer client owner manager colleague friend partner family mother father daughter
    son sister brother wife husband patient author"""
)
CEASING = _words("stop quit")
# Phrases that say no more than the words that they stand for.
REWRITES = {
    "dislike": "not like",
    "no longer": "not anymore",
    "own a": "has a",
    "own an": "has a",
    "suffer from": "has",
    "have got": "has",
    "take place": "is",
    "is held": "is",
    "is set to": "is",
    "is set for": "is",
    "is set at": "is",
    "fall on": "is on",
    "work as": "is",
    "serve as": "is",
    "the one who": "who",
    "the one that": "who",
    "the person who": "who",
    "a person who": "who",
    "someone who": "who",
    "the city where": "where",
    "the city of": "",
    "is the owner of a": "has a",
    "comes from": "is from",
    "is into": "likes",
    "a lot": "",
    "very much": "",
    "these days": "",
    "as well": "",
    "as well as": "and",
    "in order to": "to",
    "make sure to": "",
    "be sure to": "",
    "remember to": "",
    "is aged": "age is",
    "o'clock": "",
    "of course": "",
    "for sure": "",
    "in fact": "",
    "at present": "",
    "as always": "",
    "as usual": "",
    "at all": "",
    "at all times": "",
    "a lot of": "many",
    "unable to": "can not",
    "not able to": "can not",
    "not allowed to": "must not",
    "under no circumstances": "not",
    "since it": "because it",
    "since they": "because they",
    "since we": "because we",
    "is configured to": "is",
    "is configured as": "is",
    "is configured with": "has",
    "is planned for": "is on",
    "is scheduled for": "is on",
    "is equal to": "is",
    "stand at": "is",
    "amount to": "is",
    "come with": "has",
    "the role of": "",
    "known as": "",
    "by the name of": "",
    "ensure that": "",
    "make sure": "",
    "is important to": "",
    "still to be": "will be",
    "yet to be": "will be",
    "every time": "whenever",
    "each time": "whenever",
    "right now": "now",
    "at the moment": "now",
    "half an hour": "thirty minutes",
    "is a citizen of": "has citizenship of",
}
# "Likes drinking tea" is "likes tea".
OBVIOUS_ACTIVITIES = _words("drinking eating using having drink eat use")
# "Ana is a jazz fan" says that she likes jazz.
DOERS = {
    **dict.fromkeys(("fan", "lover", "enthusiast"), "like"),
    **{"resident": "live", "employee": "work", "user": "use", "speaker": "speak"},
    "teacher": "teach",
}
# "Ana manages Ben" says that Ben's manager is Ana.
AGENT_NOUNS = _words("manager owner maintainer leader mentor coach tutor sponsor")
AGENT_PHRASES = {"report to": "manager", "belong to": "owner"}

OPPOSITES = _sets(
    """like, hate; enable, disable; allow, forbid; allow, deny; allow, block; accept, reject;
    approve, reject; approve, deny; include, exclude; increase, decrease; true, false;
    open, closed; pass, fail; succeed, fail; public, private; must, optional; need, optional;
    online, offline; alive, dead; marry, single; marry, divorced; correct, wrong; win, lose;
    support, oppose; present, absent; safe, dangerous; cheap, expensive; maximum, minimum;
    before, after; above, below; more, less; early, late; high, low; hot, cold; fast, slow;
    use, avoid; like, avoid; free, paid; internal, external; up, down; light, dark;
    over, under; short, long; big, small; left, right;
    later, earlier; taller, shorter; choose, reject; lock, unlock; start, stop"""
)
NEGATIVE_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis", "a")

# A subject can do these to many things, or on many days, without contradiction.
REPEATABLE = _words(
    """like hate want visit know speak meet call email talk thank help see watch read play eat
    drink buy sell go travel fly attend try study teach write send receive invite follow support
    use need include import depend owe pay lend borrow give take bring order cook walk swim hike
    run ride review fix merge close open file add delete ship deploy release test mentor admire
    recommend friend colleague collaborate interview present share discuss say tell ask allergic
    contribute subscribe accept integrate handle cover serve offer spend win join member"""
)
# Of these a subject has one at a time.
SINGLE_VALUED = _words(
    "live work born marry manager owner leader maintainer due default main favourite host"
)
# "The launch moved to May" speaks of the present.
CHANGES = _words("move change switch increase decrease lower reschedule postpone bump upgrade")
# A number after one of these names a thing and measures nothing.
NUMBERED = _words(
    """issue problem bug ticket pr invoice order case task step item chapter page episode season
    sprint build commit question customer user job run batch part lesson # number"""
)
COMMON_VERBS = REPEATABLE | _words(
    "live work cost start end expire stay hold store listen last weigh own manage lead make keep"
)

NUMBERS = {
    word: value
    for values, words in (
        (range(10), "zero one two three four five six seven eight nine"),
        (range(10, 16), "ten eleven twelve thirteen fourteen fifteen"),
        (range(16, 20), "sixteen seventeen eighteen nineteen"),
        (range(20, 100, 10), "twenty thirty forty fifty sixty seventy eighty ninety"),
    )
    for word, value in zip(words.split(), values, strict=True)
}
MULTIPLES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
TIMES = {"once": "1 times", "twice": "2 times", "noon": "12:00", "midnight": "00:00"}
ORDINALS = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th"}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
RELATIVE_DAYS = _words("today tomorrow yesterday tonight")

# Each spelling of a unit, with its base unit and how many of those it is.
UNITS = {
    spelling: (base, factor)
    for base, sizes in {
        "s": {
            "0.001": "ms millisecond",
            "1": "s sec second",
            "60": "min minute",
            "3600": "h hr hour",
            "86400": "d day",
            "604800": "wk week",
        },
        "month": {"1": "month", "12": "yr year"},
        "g": {
            "0.000001": "mcg μg microgram",
            "0.001": "mg milligram",
            "1": "g gram",
            "1000": "kg kilo kilogram",
        },
        "m": {
            "0.001": "mm millimetre millimeter",
            "0.01": "cm centimetre centimeter",
            "1": "m metre meter",
            "1000": "km kilometre kilometer",
        },
        "l": {"0.001": "ml millilitre milliliter", "1": "l litre liter"},
        **{
            names.split()[0]: {"1": names}
            for names in (
                *("% percent", "$ usd dollar", "€ eur euro", "£ gbp", "¥ jpy yen", "times time"),
                *("kb kilobyte", "mb megabyte", "gb gigabyte", "tb terabyte", "mile mi"),
                *("lb pound", "°c celsius", "°f fahrenheit"),
            )
        },
    }.items()
    for factor, names in sizes.items()
    for name in names.split()
    for spelling in ([name, f"{name}s"] if len(name) > 1 else [name])
}
