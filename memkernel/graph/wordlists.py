"""English words that say nothing of what a memory is about."""

from memkernel.search.english import BASE_FORMS, MONTHS, ROLES, STOP_WORDS, TIME_WORDS

_GENERAL = """
    able absolutely actual actually add ago agree ah ahead allow almost along already alright
    although always amazed amazing among another anyone anything anyway appear appreciate around ask
    assume avoid away awesome aww back bad beautiful become believe best bet better big bit bummer
    bye call cannot care certain change check cheers choose clear come congrats congratulations
    consider continue cool couple create current currently cute day dear decide definitely didn
    different dislike doesn don either else end enjoy enough especially etc even ever every everyone
    everything exactly excited exciting expect express fantastic far favorite favourite feel few
    finally find fine first follow full fun generally get give glad go gonna good gorgeous gotta
    great guess haha half happen happy hard hate haven hello help hey hi high hmm hope however huge
    idea important include incredible indeed inspiring instead intend interested interesting isn
    item keep kind kinda know lately later learn least leave less let like likely little live long
    look lot love lovely low luck lucky main make matter maybe mean mention mostly move must name
    named near need never new nice nobody none nope note nothing now often oh ok okay old omg one
    open others overall owe part per perfect perhaps plan please plus positive prefer pretty
    previously probably proud put quite rather ready real really reason recent recommend remember
    remind report require right said say second see seem set several shall share show simply small
    someone something sometimes soon sorry sort sound special start state stay still stop stuff
    suggest super suppose sure take talk tell thank thanks thing think though three time together
    ton totally tough true truly try turn two unless upon use usually via wait wanna want wasn way
    well whatever whether whole wish within without woah won wonder wonderful work worry worth wow
    wrong yay yeah yep yes yet yup
"""
GENERAL_WORDS = frozenset(_GENERAL.split()).union(
    STOP_WORDS, TIME_WORDS, MONTHS, ROLES, BASE_FORMS, ("morning", "evening", "night")
)

# What follows one of these is usually a noun or its adjective.
NOUN_OPENERS = frozenset(
    "a an the my our your his her their its this these those some every each of for in on at with "  # noqa: SIM905
    "from about into".split()
)

_VERBS = """
    add admire adopt aim ask attend avoid bake believe book bring build buy call check choose
    collect commute complete configure consider cook create dance decide deploy design develop
    dislike dream drink drive earn eat enjoy exercise expect express fear feel find finish fly
    follow get give graduate grow handle hate help hike hold hope host include install join keep
    know lead learn like listen live log look love maintain make manage marry measure meditate meet
    mention monitor move need order own paint participate pay pick plan play practice practise
    prefer prepare publish purchase read receive recommend record rent report require review ride
    run save say seek sell send serve share ship show sing sleep speak spend start stay store
    struggle study suffer support swim take talk teach tell tend test think track train travel try
    understand use value visit volunteer wake walk want watch wear wish work write
"""
_STEMS = [verb.removesuffix("e") for verb in _VERBS.split()]
# As in "Plays chess", whose subject goes without saying.
OPENING_VERBS = frozenset(("is", "was", "has", "had", "does", "doesn", "did", "goes")).union(
    (verb + ending for verb in _VERBS.split() for ending in ("s", "es")),
    (stem + ending for stem in _STEMS for ending in ("ed", f"{stem[-1]}ed")),
    (stem[:-1] + ending for stem in _STEMS if stem[-1] == "y" for ending in ("ies", "ied")),
)
