"""What all figures share."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

#: Okabe and Ito's colours, which stay distinct under colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY = "#999999"
_MEANINGS = {"low": PALETTE[0], "high": PALETTE[1], "unclassified": GREY}


class Display:
    """Base class; a subclass holds its data and implements `_draw`."""

    size = (5.5, 4.0)

    def _draw(self, ax: Any) -> None:
        raise NotImplementedError

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(figsize=self.size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def text(label: Any) -> str:
    """A user's label, shortened, and safe from Matplotlib's reading of dollars and underscores."""
    plain = str(label) if len(str(label)) <= 45 else f"{str(label)[:44]}…"
    return ("\u200b" * plain.startswith("_") + plain).replace("$", r"\$")


def colours(labels: Iterable[Any]) -> list[str]:
    return [_MEANINGS.get(label, PALETTE[i % len(PALETTE)]) for i, label in enumerate(labels)]


def draw_intervals(ax: Any, labels: Iterable[Any], middle: Any, lower: Any, upper: Any) -> None:
    """A row for each label from the top down, with a point and its interval."""
    rows = np.arange(len(middle))
    ax.hlines(rows, lower, upper, color=PALETTE[0])
    ax.plot(np.asarray(middle), rows, "s", color=PALETTE[0], markersize=5)
    ax.set_yticks(rows, map(text, labels))
    ax.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def name_points(ax: Any, names: Iterable[Any], x: Any, y: Any) -> None:
    """Label points in order, skipping any that would land on an earlier label."""
    ax.autoscale_view()
    placed: list[np.ndarray] = []
    for name, point in zip(names, np.column_stack([x, y]), strict=True):
        spot = ax.transLimits.transform(point)
        if np.isfinite(spot).all() and all(
            (abs(spot - other) > (0.2, 0.05)).any() for other in placed
        ):
            placed.append(spot)
            side = -1 if spot[0] > 0.75 else 1
            ax.annotate(
                text(name), point, (3 * side, 3), textcoords="offset points", fontsize="x-small",
                ha="right" if side < 0 else "left",
            )  # fmt: skip
