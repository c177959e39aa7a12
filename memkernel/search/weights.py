"""How much each signal counts. `python -m benchmarks.quality --fit` writes weights.json."""

import json
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")

_FITTED: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())
WITH_MODEL, KEYWORD_ONLY, DEEP = _FITTED["WITH_MODEL"], _FITTED["KEYWORD_ONLY"], _FITTED["DEEP"]
# A query counts as answered when these, times its evidence, sum to at least 0.
ANSWERED, ANSWERED_BY_KEYWORD = _FITTED["ANSWERED"], _FITTED["ANSWERED_BY_KEYWORD"]

# Policy, not fitted: a literal match beats any likeness, a vote only breaks near ties, and atoms
# get about the share of hits that they have of records.
FIXED = {"exact": 15.0, "votes": 0.2, "stands alone": 1.5, "recent": 4.0}
