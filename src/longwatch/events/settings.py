"""The choices made in training."""

from dataclasses import dataclass
from typing import Literal, get_args

from longwatch.features.descriptors import DescriptorName

Weighting = Literal["max-margin", "naive-bayes", "uniform"]


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingSettings:
    """The defaults measured best; the others are the paper's ablations.

    Attributes:
        descriptors: Which descriptors the model looks at. The index holds all three regardless.
        weighting: How much each word's votes count.
        verify: Whether an SVM judges each Hough peak. Without it, peaks are ranked by their votes.
        seed: Fixes sampling and clustering.
    """

    descriptors: tuple[DescriptorName, ...] = ("hof", "hog3d", "esurf")
    weighting: Weighting = "max-margin"
    verify: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.descriptors or set(self.descriptors) - set(get_args(DescriptorName)):
            raise ValueError(
                f"descriptors must be a tuple of some of {get_args(DescriptorName)}, not {self.descriptors!r}"
            )
        if self.weighting not in get_args(Weighting):
            raise ValueError(f"weighting must be one of {get_args(Weighting)}, not {self.weighting!r}")
