"""Opening the videos that label rows name, and checking the rows against them."""

import warnings
from collections.abc import Iterable, Sequence

from longwatch.errors import LabelError, LabelWarning, VideoError
from longwatch.labels.check import require_before_end
from longwatch.labels.faults import check_each
from longwatch.labels.kept import FINGERPRINT, overwritten
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.library import Library
from longwatch.types import Box, Event
from longwatch.video.plan import VideoPlan
from longwatch.wording import counted

_LOOSE_SHARE = 1.05
"""A box that was drawn by hand may reach a little beyond the picture."""


def open_labelled(library: Library, rows: Sequence[Event], raw_fps: float | None = None) -> list[Footage]:
    """Raises a VideoError for a video that cannot be read, and a LabelError for a row that does not fit its video."""
    lost = set(map(id, overwritten(rows)))
    opened = {one.path: one for one in library.open(sorted({row.video for row in rows}), raw_fps)}
    firsts = {row.video: row for row in reversed(rows)}
    cornered = []

    def check(row: Event) -> None:
        if (plan := opened[row.video].plan) is None:
            return require_readable([opened[row.video]], [firsts[row.video]])
        if id(row) in lost:
            raise LabelError(
                f"{row.origin or row.label}: {row.video} has been overwritten since this was labelled, and "
                f"no clip was kept. Remove the row or, if it is the same footage, empty its {FINGERPRINT}."
            )
        require_fit(row, plan)
        if row.box and _is_two_corners(row.box, plan):
            cornered.append(row)
        return None

    check_each(rows, check)
    if cornered:
        warnings.warn(
            f"{cornered[0].origin or cornered[0].video}: the box runs out of the picture, and would fit as two "
            f"corners ({counted(len(cornered), 'row')} in all). A box is X,Y,W,H: its top-left corner and size.",
            LabelWarning,
            stacklevel=3,
        )
    return list(opened.values())


def require_fit(row: Event, plan: VideoPlan) -> None:
    """Raise a LabelError if the row's times or box lie outside its video."""
    require_before_end(row, plan.duration_seconds)
    if (box := row.box) and not (-box.w < box.x < plan.width_px and -box.h < box.y < plan.height_px):
        raise LabelError(
            f"{row.origin or row.video}: the box lies outside the {plan.width_px}x{plan.height_px} picture. "
            "Give its top-left corner and size in the video's own pixels, or leave it empty."
        )


def require_readable(opened: Iterable[Footage], rows: Iterable[Event]) -> None:
    for footage in opened:
        if footage.error:
            origin = next(row.origin for row in rows if row.video == footage.path)
            raise VideoError(f"{origin}: {footage.error}" if origin else footage.error)


def _is_two_corners(box: Box, plan: VideoPlan) -> bool:
    axes = (box.x, box.w, plan.width_px), (box.y, box.h, plan.height_px)
    return all(first < second <= side for first, second, side in axes) and any(
        first + second > _LOOSE_SHARE * side for first, second, side in axes
    )
