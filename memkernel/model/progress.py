"""A progress bar for long work, in notebooks and terminals."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Work that ends sooner shows no bar.
_DELAY_SECONDS = 0.5


@contextmanager
def progress_bar(
    label: str, total: int, unit: str, *, shown: bool
) -> Iterator[Callable[[int], object]]:
    """Gives a function that advances the bar."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (shown and watched and total):
        yield lambda done: None
        return
    from tqdm.auto import tqdm

    with tqdm(
        desc=label, total=total, unit=unit, unit_scale=True, delay=_DELAY_SECONDS, leave=False
    ) as bar:
        yield bar.update
