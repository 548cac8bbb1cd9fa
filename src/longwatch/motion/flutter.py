"""Places where fine detail keeps changing: leaves, water, an escalator, a clock with milliseconds."""

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.motion.pictures import Picture, square

Mask = NDArray[np.bool_]

_DETAIL_LEVELS = 6
_TREE_PX = 61
_ADJOINING = square(17)


def find_flutter(
    pairs: list[tuple[Picture, Picture]], n_samples: int, background: Picture, textured: Mask
) -> tuple[Picture, Picture]:
    """Where it is, and the levels by which the picture usually differs there.

    A limb that moves makes a patch lighter or darker. Leaves make it both at once, which cancels out.

    Args:
        pairs: Per sample frame, how much lighter and how much darker it is than the background.
    """
    cancelled, total = np.zeros((2, *pairs[0][0].shape), np.float32)
    n_differing = np.zeros(total.shape, np.uint8)
    for pair in pairs:
        light, dark = (cv2.blur(one, (9, 9)) for one in pair)
        cv2.accumulate(cv2.min(light, dark), cancelled)
        cv2.accumulate(cv2.add(light, dark), total)
        n_differing += cv2.add(light, dark) > 0
    usual = cv2.blur(total, (9, 9)) / n_samples
    shares = 2 * cv2.blur(cancelled, (9, 9)) / n_samples / (usual + 0.5)
    # A figure that sways cancels too. So flutter must be widespread, or else lie on both light and dark detail.
    faint = (shares > 0.25).astype(np.uint8) * 100
    seeds = (cv2.blur(faint, (91, 91)) > 45) & (faint > 0)
    if (strong := shares > 0.5).any():
        details = (
            cv2.morphologyEx(background, kind, square(5)) for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
        )
        seeds |= strong & (np.minimum(*(cv2.blur(detail, (11, 11)) for detail in details)) > _DETAIL_LEVELS)
    # It spreads from there to all the unquiet texture that adjoins it: a branch's tips sway too far to cancel.
    unquiet = seeds | (textured & (n_differing > 0.6 * n_samples))
    flutter = _patches_with(seeds, cv2.dilate(unquiet.view(np.uint8), _ADJOINING))
    return flutter.view(np.uint8), cv2.convertScaleAbs(cv2.dilate(usual, square(9)))


def find_crowns(flutter: Picture, pairs: list[tuple[Picture, Picture]], n_changes: Picture) -> Mask:
    """The middles of the patches that are trees: wide, and changing for as long as they differ from the background.

    A patterned thing that stands for a while on patterned ground cancels out too, but stays as it is.

    Args:
        n_changes: Per pixel, how often it differs from one sample frame to the next.
    """
    crowns = cv2.erode(flutter, square(_TREE_PX)) > 0
    if crowns.any():
        n_differing = np.array([(light | dark) > 0 for light, dark in pairs]).sum(axis=0, dtype=np.uint8)
        changes, differences = (
            cv2.boxFilter(count, cv2.CV_32F, (_TREE_PX, _TREE_PX)) for count in (n_changes, n_differing)
        )
        crowns &= changes > 0.6 * differences
    return crowns


def spread_foliage(crowns: Mask, flutter: Picture, stirred: Mask, textured: Mask) -> Mask:
    """The trees, with what the same wind stirs: their branches, and other thick growth. Open ground is left out."""
    unquiet = flutter | cv2.dilate(stirred.view(np.uint8), _ADJOINING)
    trees = _patches_with(crowns, unquiet)
    # No further than a branch reaches, or a busy path would carry it across the picture.
    trees &= cv2.dilate(flutter * trees, square(2 * _TREE_PX - 1)) > 0
    thick = cv2.blur(textured.view(np.uint8) * 100, (_TREE_PX, _TREE_PX)) > 60
    return np.asarray(trees | (thick & (unquiet > 0)))


def _patches_with(seeds: Mask, mask: Picture) -> Mask:
    count, labels = cv2.connectedComponents(mask)
    patches = np.asarray(labels, np.intp)
    return np.asarray((np.bincount(patches[seeds], minlength=count) > 0)[patches])
