"""Drawing an evaluation."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from memkernel.evaluation.comparisons import Comparison


def draw(curves: Mapping[str, list[float]], comparisons: Sequence[Comparison]) -> Figure:
    # A name with two dollar signs in it is a name, not a formula.
    with plt.rc_context(
        {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    ):
        panels = 2 if comparisons else 1
        figure, grid = plt.subplots(
            1, panels, figsize=(4.6 * panels, 3.2), layout="constrained", squeeze=False
        )
        left, right = grid[0, 0], grid[0, -1]
        colours = {}
        # Hollow marks and broken lines let one curve show through another that ties with it.
        styles = cycle(["o-", "s--", "^:", "D-.", "v--"])
        for (config, recalls), style in zip(curves.items(), styles, strict=False):
            depths = range(1, len(recalls) + 1)
            (line,) = left.plot(
                depths, recalls, style, markersize=6, fillstyle="none", label=config
            )
            colours[config] = line.get_color()
        left.set(
            title="Evidence found in the first k hits",
            xlabel="k",
            ylabel="recall@k",
            ylim=(0, 1.03),
        )
        left.xaxis.set_major_locator(MaxNLocator(integer=True))
        left.legend(frameon=False, loc="best")
        for place, c in enumerate(comparisons):
            right.plot([c.low, c.high], [place, place], color=colours[c.config], linewidth=2)
            right.plot(c.difference, place, "o", color=colours[c.config])
        if comparisons:
            right.axvline(0, color="grey", linestyle=":")
            right.set_yticks(
                range(len(comparisons)), [f"{c.config}\n{c.metric}" for c in comparisons]
            )
            right.set(
                title=f"Difference from {comparisons[0].baseline}, 95% interval",
                ylim=(len(comparisons) - 0.5, -0.5),
            )
    # Left open, a notebook would draw it once for pyplot and again as the cell's value.
    plt.close(figure)
    return figure
