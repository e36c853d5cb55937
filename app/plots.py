"""Pictures drawn with Matplotlib, which is an extra."""

import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from app.arrays import Floats

INK, ACCENT, ALARM = "#33404d", "#1769aa", "#c0392b"

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A label with a dollar sign is text.
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
    }
)


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def draw_forecast(axes: Axes, history: Floats, low: Floats, median: Floats, high: Floats) -> None:
    """Draw against steps from now, with enough history to see the pattern."""
    history = history[-max(3 * len(median), 100) :]
    ahead = np.arange(1, len(median) + 1)
    axes.plot(np.arange(1 - len(history), 1), history, color=INK, linewidth=0.9, label="history")
    axes.fill_between(ahead, low, high, color=ACCENT, alpha=0.22, linewidth=0, label="range")
    axes.plot(ahead, median, color=ACCENT, label="median forecast")
    axes.set_xlabel("steps from now")
