"""Word lists for English. Text in other languages is searched without them."""

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be been before being both but by can
    could d did do does doing done down during each for from had has have having he her here hers
    herself him himself his how i if in into is it its just ll m many may me might more most much my
    myself no nor not of off on once only or other our ours out over own re s same she should so
    some such than that the their theirs them then there these they this those through to too under
    until up us ve very was we were what when where which while who whom whose why will with would
    you your yours
    """.split()  # noqa: SIM905
)

FILLERS = frozenset(("a", "an", "the", "do", "does", "did", "has", "have"))

_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought, find found,
    fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone goes,
    grow grew grown, hear heard, hold held, keep kept, know knew known, lead led, lose lost,
    make made, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen,
    sell sold, send sent, shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken,
    spend spent, stand stood, steal stole stolen, swim swam, take took taken, teach taught,
    tell told, think thought, throw threw thrown, understand understood, wake woke, wear wore worn,
    win won, write wrote written, child children, person people, man men, woman women
"""
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms
}

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
TIME_WORDS = frozenset(
    """
    yesterday today tonight tomorrow ago recently since last next week weekend month year days weeks
    months years monday tuesday wednesday thursday friday saturday sunday
    """.split()  # noqa: SIM905
).union(month for month in MONTHS if month != "may")

# Speakers that are roles. In a query these are ordinary words: "the user table".
ROLES = frozenset(("user", "assistant", "system", "human", "ai", "agent", "tool", "bot", "model"))
