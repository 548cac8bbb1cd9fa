"""The demonstration: the real pipeline, from training to scoring, on rendered footage."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from longwatch.errors import OutputError
from longwatch.files import atomic_path
from longwatch.labels.write import write_results
from longwatch.people.extra import require_extra
from longwatch.people.settings import People
from longwatch.pipeline.detect import detect
from longwatch.pipeline.evaluate import Evaluation
from longwatch.pipeline.models import AnyModel
from longwatch.pipeline.train import train
from longwatch.report.document import report
from longwatch.showcase.drawing import write_annotated_video, write_contact_sheet
from longwatch.showcase.scene import render_crowd, render_scene
from longwatch.types import Progress, Results, StrPath, or_silent

_README = """\
Made by `longwatch demo`. The footage is rendered, so its scores say nothing about real video.

  teach.mp4, teach.csv   the scene that was learnt from, and its labels
  demo.model             what was learnt
  watch.mp4, watch.csv   a second scene, and what truly happens in it
  found.csv              what longwatch found there
  found.png, found.mp4   the same, drawn
  report.html            the same, counted and scored: open it in a browser
  *.people.csv           with --kind groups: everyone's boxes, from the renderer
"""
_SCENES = {"teach": (1, 6), "watch": (2, 3)}
"""The seed of each scene, and its number of events a class."""


@dataclass(frozen=True, slots=True)
class Demo:
    """What the demonstration learnt, found and scored. Its files are in `folder`."""

    folder: Path
    model: AnyModel
    found: Results
    evaluation: Evaluation


def demo(
    folder: StrPath = "longwatch-demo",
    *,
    kind: Literal["events", "groups"] = "events",
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Demo:
    """Render two scenes, train on one, detect in the other, score, report, and leave all of it in `folder`.

    For groups the renderer gives the people's boxes, and the backbone is downloaded.

    Raises:
        OutputError: The folder holds other files, which might be overwritten, or cannot be written.
    """
    if kind == "groups":
        require_extra("--kind groups")
    out, tell = Path(folder).absolute(), or_silent(progress)
    readme = out / "README.txt"
    if (
        out.is_dir()
        and any(out.iterdir())
        and not (readme.is_file() and readme.read_bytes()[:24] == _README.encode()[:24])
    ):
        raise OutputError(
            f"{out}: already holds other files, which the demo might overwrite. Give a new folder."
        )
    with atomic_path(readme) as scratch:
        scratch.write_text(_README, "utf-8")

    def render(name: str) -> None:
        seed, count = _SCENES[name]
        video = out / f"{name}.mp4"
        if kind == "groups":
            truth = render_crowd(video, seed=seed, n_rounds=count)
        else:
            truth = render_scene(video, seed=seed, events_per_action=count)
        write_results(truth, video.with_suffix(".csv"))

    people = People(boxes=out) if kind == "groups" else None
    with ThreadPoolExecutor(1) as background, TemporaryDirectory() as index:
        tell("Rendering", 0, 1)
        second_scene = background.submit(render, "watch")
        render("teach")
        tell("Rendering", 1, 1)
        model = train(
            out / "teach.csv",
            out=out / "demo.model",
            kind=kind,
            people=people,
            index=index,
            jobs=jobs,
            progress=progress,
        )
        second_scene.result()
        found = detect(model, out / "watch.mp4", people=people, index=index, jobs=jobs, progress=progress)
        write_results(found, out / "found.csv")
        tell("Drawing", 0, 1)
        drawn = background.submit(write_annotated_video, out / "watch.mp4", found.events, out / "found.mp4")
        write_contact_sheet(out / "watch.mp4", found.events, out / "found.png")
        evaluation = report(
            found,
            out / "report.html",
            truth=out / "watch.csv",
            title="Demo: a rendered scene",
            index=index,
            jobs=jobs,
        ).evaluation
        assert evaluation
        drawn.result()
        tell("Drawing", 1, 1)
    return Demo(out, model, found, evaluation)
