"""Opening the videos that label rows name, and checking the rows against them."""

from collections.abc import Iterable, Sequence

from longwatch.errors import LabelError, VideoError
from longwatch.labels.check import require_within
from longwatch.labels.kept import FINGERPRINT, overwritten
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.library import Library
from longwatch.types import Event


def open_labelled(library: Library, rows: Sequence[Event], raw_fps: float | None = None) -> list[Footage]:
    """Raises a VideoError for a video that cannot be read, and a LabelError for a row that does not fit its video."""
    if lost := overwritten(rows):
        raise LabelError(
            f"{lost[0].origin or lost[0].label}: {lost[0].video} has been overwritten since this was labelled, and "
            f"no clip was kept. Remove the row or, if it is the same footage, empty its {FINGERPRINT}."
        )
    opened = library.open(sorted({row.video for row in rows}), raw_fps)
    require_readable(opened, rows)
    require_within(rows, {footage.path: footage.duration_seconds for footage in opened})
    _require_boxes_in_view(opened, rows)
    return opened


def require_readable(opened: Iterable[Footage], rows: Iterable[Event]) -> None:
    for footage in opened:
        if footage.error:
            origin = next(row.origin for row in rows if row.video == footage.path)
            raise VideoError(f"{origin}: {footage.error}" if origin else footage.error)


def _require_boxes_in_view(opened: Iterable[Footage], rows: Iterable[Event]) -> None:
    plans = {footage.path: footage.plan for footage in opened}
    for row in rows:
        if (
            (box := row.box)
            and (plan := plans[row.video])
            and not (-box.w < box.x < plan.width_px and -box.h < box.y < plan.height_px)
        ):
            raise LabelError(
                f"{row.origin or row.video}: the box lies outside the {plan.width_px}x{plan.height_px} picture. "
                "Give its top-left corner and size in the video's own pixels, or leave it empty."
            )
