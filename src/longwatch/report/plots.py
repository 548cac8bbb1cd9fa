"""An evaluation as one picture."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from longwatch.errors import OutputError
from longwatch.files import atomic_path
from longwatch.metrics.confusion import Confusion
from longwatch.metrics.scores import HIT_IOU, Curve
from longwatch.pipeline.evaluate import Evaluation
from longwatch.report.scores import summary
from longwatch.types import StrPath
from longwatch.wording import printable

_Line = tuple[str, Curve, dict[str, Any]]

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.h_pad": 0.12,
    "figure.constrained_layout.w_pad": 0.12,
    "grid.color": "0.9",
}
_MAX_LABEL_CHARACTERS = 24
_MAX_FULL_SIZE_CLASSES = 15
_LEGEND_COLUMNS = 6


def plot_evaluation(evaluation: Evaluation, out: StrPath) -> None:
    """Draw precision against recall, misses against false alarms an hour, and confusion, as .png or .svg."""
    path = Path(out)
    if path.suffix.lower() not in (".png", ".svg"):
        raise OutputError(f"{path}: plots are written as PNG or SVG. End the name with .png or .svg.")
    with _styled():
        scale, lines = _scale(evaluation), list(_lines(evaluation))
        figure = Figure(figsize=(15 * scale, 5.8 * scale), layout="constrained")
        figure.suptitle(summary(evaluation), x=0.01, ha="left", fontweight="bold")
        left, middle, right = figure.subplots(1, 3)
        _draw_precision(left, lines)
        _draw_misses(middle, lines, evaluation.hours)
        _draw_confusion(right, evaluation.confusion)
        if lines:
            figure.legend(
                [Line2D([], [], **style) for _, _, style in lines],
                [f"{_short(k)} (AP {evaluation.classes[k].temporal_ap[HIT_IOU]:.0%})" for k, _, _ in lines],
                loc="outside lower left",
                ncols=round(_LEGEND_COLUMNS * scale),
                frameon=False,
            )
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=110)


def evaluation_panels(evaluation: Evaluation, colours: Mapping[str, str]) -> list[bytes]:
    """The same three plots as a PNG each, in a page's colours. The page has the legend."""
    lines = [(label, curve, style | {"color": colours[label]}) for label, curve, style in _lines(evaluation)]
    with _styled():
        figures = [Figure((4.6 * k, 3.9 * k), layout="constrained") for k in (1, 1, _scale(evaluation))]
        _draw_precision(figures[0].subplots(), lines)
        _draw_misses(figures[1].subplots(), lines, evaluation.hours)
        _draw_confusion(figures[2].subplots(), evaluation.confusion)
        pictures = [io.BytesIO() for _ in figures]
        for figure, picture in zip(figures, pictures, strict=True):
            figure.savefig(picture, format="png", dpi=150)
    return [picture.getvalue() for picture in pictures]


@contextmanager
def _styled() -> Iterator[None]:
    with rc_context(_STYLE), warnings.catch_warnings():
        # A script that the font lacks is drawn as boxes, which shows without a warning for each letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _scale(evaluation: Evaluation) -> float:
    return min(max(1, len(evaluation.confusion.labels) / 16), 3)


def _lines(evaluation: Evaluation) -> Iterator[_Line]:
    """The classes that have truths, each with its line's style."""
    curves = [(label, curve) for label, curve in evaluation.curves.items() if curve.recall is not None]
    for number, (label, curve) in enumerate(curves):
        dashes = ("-", "--", ":", "-.")[number // 10 % 4]
        yield label, curve, {"color": colormaps["tab10"](number % 10), "linestyle": dashes, "linewidth": 1.8}


def _draw_precision(axes: Axes, lines: Sequence[_Line]) -> None:
    for _, curve, style in lines:
        if curve.recall:
            envelope = np.maximum.accumulate(curve.precision[::-1])[::-1]
            axes.step([0, *curve.recall], [envelope[0], *envelope], "o", markevery=[-1], where="pre", **style)
    axes.set(title=f"Precision against recall (temporal IoU {HIT_IOU})", xlabel="Recall", xlim=(-0.02, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _share_axis(axes, "Precision")


def _draw_misses(axes: Axes, lines: Sequence[_Line], hours: float | None) -> None:
    axes.set(title="Misses against false alarms", xlabel="False alarms an hour")
    _share_axis(axes, "Events missed")
    if not hours:
        axes.text(
            0.5, 0.5, "The hours searched are unknown", ha="center", color="0.4", transform=axes.transAxes
        )
        axes.set_xticks([])
        return
    # Linear up to the decade of a single false alarm, so that zero shows, and logarithmic beyond.
    decade = 10.0 ** round(-math.log10(hours))
    most = 10 * decade
    for _, curve, style in lines:
        rates, recall = [0, *(curve.false_alarms_per_hour or ())], np.array([0, *(curve.recall or ())])
        axes.step(rates, 1 - recall, "o", markevery=[-1], where="post", **style)
        most = max(most, rates[-1])
    axes.set_xscale("symlog", linthresh=decade, linscale=0.6)
    axes.set_xlim(-0.06 * decade, 1.3 * most)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))


def _share_axis(axes: Axes, name: str) -> None:
    axes.set(ylabel=name, ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(True)


def _draw_confusion(axes: Axes, confusion: Confusion) -> None:
    counts = np.array(confusion.counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shares[-1] = np.nan  # False alarms are no share of any truth.
    axes.imshow(shares, cmap=colormaps["Blues"].with_extremes(bad="0.93"), vmin=0, vmax=1, aspect="auto")
    names = [_short(label) for label in confusion.labels]
    axes.set_xticks(
        range(len(counts)), [*names, "(nothing)"], rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(range(len(counts)), [*names, "(nothing)"])
    axes.set(title="Confusion (shade: share of the true class)", xlabel="Found", ylabel="True")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    size = 10 if len(counts) <= _MAX_FULL_SIZE_CLASSES else 7
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=size)


def _short(label: str) -> str:
    text = printable(label)
    return text if len(text) <= _MAX_LABEL_CHARACTERS else f"{text[: _MAX_LABEL_CHARACTERS - 1]}…"
