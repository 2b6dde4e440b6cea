"""The house style of charts, and turning a chart into pixels or a file."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.diagram.palette import LIGHT, Colours
from engine.errors import UserError
from engine.files import write_bytes
from engine.words import clipped
from engine.work import NO_PROGRESS, Progress

if TYPE_CHECKING:  # matplotlib takes half a second to import, so it waits for the first chart
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend
    from matplotlib.transforms import Bbox, Transform

Chart = Callable[[Colours], "Figure"]
Inches = tuple[float, float]

PIXELS_AN_INCH = 96
FILE_DPI = 3 * PIXELS_AN_INCH
FILE_KINDS = {"PNG picture": ["png"], "SVG drawing": ["svg"], "PDF document": ["pdf"]}
_lock = threading.RLock()  # matplotlib's settings, fonts and caches are shared by all threads


@dataclass(frozen=True)
class ChartImage:
    width: int
    height: int
    rgba: bytes
    plots: Sequence[tuple[Bbox, Transform]]  # each axes' box in pixels, and its pixels-to-data transform

    def data_at(self, x: float, y: float) -> tuple[float, float] | None:
        """The data coordinates of a pixel, counted from the top left."""
        for box, to_data in self.plots:
            if box.contains(x, self.height - y):
                data_x, data_y = to_data.transform((x, self.height - y))
                return float(data_x), float(data_y)
        return None


@contextmanager
def drawing(colours: Colours) -> Iterator[None]:
    """Everything that touches matplotlib happens inside this block."""
    with _lock:
        import matplotlib

        with matplotlib.rc_context(_house_style(colours)):
            yield


def new_figure(colours: Colours, size: Inches = (6.4, 4.0)) -> Figure:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, dpi=PIXELS_AN_INCH, facecolor=colours.surface, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def new_chart(colours: Colours, size: Inches = (6.4, 4.0)) -> tuple[Figure, Axes]:
    figure = new_figure(colours, size)
    return figure, figure.add_subplot()


def add_legend(axes: Axes, handles: Sequence[Artist | Any], labels: Sequence[str], **options: Any) -> Legend:
    """A legend, above the axes by default, that also keeps labels which begin with an underscore."""
    above = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": min(len(labels), 4) or 1}
    legend = axes.legend(
        handles, ["label"] * len(labels), **(options if "loc" in options else above | options)
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return legend


def shorten(text: str, most: int = 24) -> str:
    """The text on one line, of at most `most` characters."""
    return clipped(" ".join(text.split()), most)


def render_chart(
    chart: Chart, colours: Colours, size: Inches | None, dpi: float, progress: Progress = NO_PROGRESS
) -> ChartImage:
    with drawing(colours):
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        progress.check()
        figure = _finished(chart, colours, size)
        figure.set_dpi(dpi)
        progress.check()
        rgba, (width, height) = FigureCanvasAgg(figure).print_to_buffer()
        plots = [(axes.bbox.frozen(), axes.transData.inverted()) for axes in figure.axes]
        return ChartImage(width, height, rgba, plots)


def chart_bytes(chart: Chart, kind: str, colours: Colours = LIGHT, size: Inches | None = None) -> bytes:
    with drawing(colours):
        written = io.BytesIO()
        _finished(chart, colours, size).savefig(written, format=kind, dpi=FILE_DPI)
        return written.getvalue()


def save_chart(chart: Chart, path: Path, colours: Colours = LIGHT, size: Inches | None = None) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if [kind] not in FILE_KINDS.values():
        raise UserError(f"Cannot save {path.name}: a chart is saved as .png, .svg or .pdf.")
    write_bytes(path, chart_bytes(chart, kind, colours, size))


def _finished(chart: Chart, colours: Colours, size: Inches | None) -> Figure:
    from engine.diagram.chart_fonts import cover_every_script

    figure = chart(colours)
    if size:
        figure.set_size_inches(size)
    cover_every_script(figure)
    return figure


def _house_style(colours: Colours) -> dict[Any, Any]:
    from matplotlib import rcParamsDefault
    from matplotlib.rcsetup import cycler

    from engine.diagram.chart_fonts import house_families

    # Starting from the defaults keeps a matplotlibrc file, which may turn on TeX, out of the charts.
    defaults = {key: rcParamsDefault[key] for key in rcParamsDefault if key != "backend"}
    ticks = {"color": colours.border, "labelcolor": colours.text, "labelsize": 9, "major.size": 3}
    return {
        **defaults,
        **{f"{axis}.{name}": value for axis in ("xtick", "ytick") for name, value in ticks.items()},
        "text.parse_math": False,
        "text.color": colours.text,
        "font.family": house_families(),
        "font.size": 9.5,
        "figure.constrained_layout.h_pad": 0.08,
        "figure.constrained_layout.w_pad": 0.1,
        "axes.facecolor": colours.surface,
        "axes.edgecolor": colours.border,
        "axes.labelcolor": colours.muted,
        "axes.labelsize": 9,
        "axes.titlesize": 10.5,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-5, 9),
        "axes.prop_cycle": cycler(color=[colours.accent, colours.muted]),
        "grid.color": colours.raised,
        "lines.linewidth": 2,
        "lines.markersize": 5,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "legend.handlelength": 1.2,
        "legend.columnspacing": 1.2,
        "legend.borderaxespad": 0.2,
    }
