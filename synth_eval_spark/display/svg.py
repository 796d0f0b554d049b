"""What all charts share: colours and shapes, and the way from a figure to SVG inside the page."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from rich.cells import cell_len, set_cell_size

from synth_eval_spark.errors import printable

# Okabe and Ito's palette for colour-blind readers. With the shapes it gives 35 marks, so colour is not the only cue.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
SHAPES = {"o": "●", "^": "▲", "s": "■", "D": "◆", "v": "▼"}
WIDTH = 7.2
BASELINE: dict[str, Any] = {"marker": "|", "color": "black", "markersize": 11, "linestyle": "none"}
LIMIT: dict[str, Any] = {"color": "#a50f15", "linestyle": ":", "linewidth": 1.6}

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, and the reader's fonts draw any script.
    "svg.hashsalt": "report",
    "text.parse_math": False,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
    "legend.frameon": False,
}


def mark(candidate: int) -> dict[str, Any]:
    shape, colour = list(SHAPES)[candidate % len(SHAPES)], COLOURS[candidate % len(COLOURS)]
    return {"marker": shape, "color": colour, "markersize": 5, "linestyle": "none"}


def short(label: str, most: int = 30) -> str:
    label = printable(label).replace("\n", " ")
    return label if cell_len(label) <= most else set_cell_size(label, most - 1).rstrip() + "…"


@contextmanager
def drawing() -> Iterator[None]:
    """The same look whatever a notebook has set, and without changing what it has set."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # Our fonts only measure the text.
        yield


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def panels(count: int, across: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = -(-count // across)
    figure = canvas(height * down + 0.3)
    axes = list(figure.subplots(down, across, squeeze=False, **options).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def rows_axis(axes: Axes, labels: Sequence[str], most: int = 30) -> None:
    axes.set_yticks(range(len(labels)), [short(label, most) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(True)


def legend(figure: Figure, candidates: Sequence[str], extra: dict[str, dict[str, Any]] | None = None) -> None:
    entries = [(short(name, 22), mark(place)) for place, name in enumerate(candidates)] + list((extra or {}).items())
    lines, labels = [Line2D([], [], **style) for _, style in entries], [f" {label}" for label, _ in entries]
    figure.legend(lines, labels, loc="outside upper center", ncols=min(len(entries), 5 if len(entries) == 5 else 4))
    figure.set_figheight(figure.get_figheight() + 0.17 * (len(entries) // 4))


def in_pages(items: Sequence[Any], size: int, draw: Callable[[Sequence[Any]], Markup]) -> list[Markup]:
    """A chart can't break across printed pages, so a long one is drawn as several."""
    return [draw(items[start : start + size]) for start in range(0, len(items), size)]


def inline(figure: Figure, alternative: str) -> Markup:
    output = io.StringIO()
    figure.savefig(output, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    start = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', output.getvalue())
    assert start is not None
    body = re.sub(r'<g id="[^"]*"', "<g", re.sub(r">\s+<", "><", output.getvalue()[start.end() :]))
    return Markup(f'<svg class="chart" role="img" aria-label="{escape(alternative)}" {start[1]}>{body}')
