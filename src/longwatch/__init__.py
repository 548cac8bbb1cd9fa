"""What happened, when and where, in long fixed-camera video.

model = longwatch.train("labels.csv", out="my.model")
for event in longwatch.detect(model, "videos/"):
    print(event.video, event.label, event.start_seconds, event.box)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from longwatch.errors import (
    ClusterError,
    LabelError,
    LabelWarning,
    LongwatchError,
    ModelError,
    OptionError,
    OutputError,
    UnreadWarning,
    VideoError,
)
from longwatch.types import Box, Crossings, Event, Outline, Reading, Results, Totals, UnreadSpan

if TYPE_CHECKING:
    from longwatch.clock.when import When
    from longwatch.events.model import ClassQuality, Model
    from longwatch.events.settings import TrainingSettings
    from longwatch.features.settings import FeatureSettings
    from longwatch.groups.classifier import LatentClassifier, Prediction
    from longwatch.groups.fitting import fit_latent as fit_latent
    from longwatch.groups.model import GroupModel
    from longwatch.groups.network import LatentEmbeddings as LatentEmbeddings
    from longwatch.groups.settings import LatentSettings
    from longwatch.labels.read import read_labels
    from longwatch.labels.write import write_results
    from longwatch.live.notices import Gap, LiveEvent
    from longwatch.live.watch import Watch, watch
    from longwatch.people.settings import People
    from longwatch.pipeline.classify import classify
    from longwatch.pipeline.clips import Clip, Clips, clips
    from longwatch.pipeline.convert import Conversion, convert
    from longwatch.pipeline.detect import detect
    from longwatch.pipeline.evaluate import Evaluation, evaluate
    from longwatch.pipeline.find import find
    from longwatch.pipeline.models import load_model, save_model
    from longwatch.pipeline.scan import scan
    from longwatch.pipeline.summary import Tally, summarise
    from longwatch.pipeline.train import train
    from longwatch.pipeline.upkeep import FolderSummary, IndexSummary, Pruned, index_summary, prune_index
    from longwatch.places.where import Where
    from longwatch.report.document import Report, report
    from longwatch.report.plots import plot_evaluation
    from longwatch.review.server import Review, review
    from longwatch.showcase.run import Demo, demo

# Imported on first use: Numba, OpenCV and PyAV take a second, which `--help` should not pay.
_LAZY = {
    "clock.when": ("When",),
    "events.model": ("ClassQuality", "Model"),
    "events.settings": ("TrainingSettings",),
    "features.settings": ("FeatureSettings",),
    "groups.classifier": ("LatentClassifier", "Prediction"),
    "groups.fitting": ("fit_latent",),
    "groups.model": ("GroupModel",),
    "groups.network": ("LatentEmbeddings",),
    "groups.settings": ("LatentSettings",),
    "labels.read": ("read_labels",),
    "labels.write": ("write_results",),
    "live.notices": ("Gap", "LiveEvent"),
    "live.watch": ("Watch", "watch"),
    "people.settings": ("People",),
    "pipeline.classify": ("classify",),
    "pipeline.clips": ("Clip", "Clips", "clips"),
    "pipeline.convert": ("Conversion", "convert"),
    "pipeline.detect": ("detect",),
    "pipeline.evaluate": ("Evaluation", "evaluate"),
    "pipeline.find": ("find",),
    "pipeline.models": ("load_model", "save_model"),
    "pipeline.scan": ("scan",),
    "pipeline.summary": ("Tally", "summarise"),
    "pipeline.train": ("train",),
    "pipeline.upkeep": ("FolderSummary", "IndexSummary", "Pruned", "index_summary", "prune_index"),
    "places.where": ("Where",),
    "report.document": ("Report", "report"),
    "report.plots": ("plot_evaluation",),
    "review.server": ("Review", "review"),
    "showcase.run": ("Demo", "demo"),
}

_NEED_TORCH = ("LatentEmbeddings", "fit_latent")
"""Public, but not in `__all__`, so that `import *` and `help` work without the extra."""

__all__ = [
    "Box",
    "ClassQuality",
    "Clip",
    "Clips",
    "ClusterError",
    "Conversion",
    "Crossings",
    "Demo",
    "Evaluation",
    "Event",
    "FeatureSettings",
    "FolderSummary",
    "Gap",
    "GroupModel",
    "IndexSummary",
    "LabelError",
    "LabelWarning",
    "LatentClassifier",
    "LatentSettings",
    "LiveEvent",
    "LongwatchError",
    "Model",
    "ModelError",
    "OptionError",
    "Outline",
    "OutputError",
    "People",
    "Prediction",
    "Pruned",
    "Reading",
    "Report",
    "Results",
    "Review",
    "Tally",
    "Totals",
    "TrainingSettings",
    "UnreadSpan",
    "UnreadWarning",
    "VideoError",
    "Watch",
    "When",
    "Where",
    "classify",
    "clips",
    "convert",
    "demo",
    "detect",
    "evaluate",
    "find",
    "index_summary",
    "load_model",
    "plot_evaluation",
    "prune_index",
    "read_labels",
    "report",
    "review",
    "save_model",
    "scan",
    "summarise",
    "train",
    "watch",
    "write_results",
]

if not TYPE_CHECKING:  # hidden, so that type checkers still catch a misspelt name
    # Python binds a subpackage's name here when it first loads it. Done now and undone, it cannot hide a function.
    for _name in ("report", "review"):
        import_module(f"longwatch.{_name}")
        del globals()[_name]

    def __getattr__(name: str) -> object:
        if name in _NEED_TORCH:
            import_module("longwatch.people.extra").require_extra(name)
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"longwatch.{module}"), name)
        raise AttributeError(f"module 'longwatch' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
