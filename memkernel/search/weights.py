"""How much each signal counts. `python -m benchmarks.quality --fit` refits the first two sets."""

WITH_MODEL = {
    "words": 2.67,
    "nearby words": 2.92,
    "passage": 2.95,
    "session words": 0.36,
    "speaker": 2.25,
    "date": 5.6,
    "tells when": 2.05,
    "length": 0.59,
    "question": -0.54,
    "opens session": 1.18,
    "meaning": 4.47,
    "session meaning": 3.59,
}

KEYWORD_ONLY = {
    "words": 3.32,
    "nearby words": 2.86,
    "passage": 4.41,
    "session words": 1.07,
    "speaker": 2.23,
    "date": 5.96,
    "tells when": 2.06,
    "length": 0.56,
    "question": -0.45,
    "opens session": 0.98,
}

# Policy, not fitted: a literal match beats any likeness, and a vote only breaks near ties.
FIXED = {"exact": 8.0, "votes": 0.2}
