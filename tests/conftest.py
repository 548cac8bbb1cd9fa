"""Rendered scenes, and one model and index that the tests share."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import longwatch
from longwatch.cli import main
from longwatch.showcase.scene import render_crowd, render_scene


class Scene(NamedTuple):
    video: Path
    labels: Path
    events: list[longwatch.Event]


@pytest.fixture(scope="session", autouse=True)
def index(tmp_path_factory):
    """The shared index. The command line uses it too, so that no test touches the user's cache."""
    folder = tmp_path_factory.mktemp("index")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LONGWATCH_INDEX", str(folder))
        patch.setenv("LONGWATCH_NETWORKS", str(tmp_path_factory.mktemp("networks")))
        yield folder


@pytest.fixture(scope="session")
def make_scene(tmp_path_factory):
    def make(name, **options):
        video = tmp_path_factory.mktemp(name) / f"{name}.mp4"
        events = render_scene(video, **{"actions": ("jump", "wave"), "size_px": (384, 216), **options})
        longwatch.write_results(longwatch.Results(tuple(events)), video.with_suffix(".csv"))
        return Scene(video, video.with_suffix(".csv"), events)

    return make


@pytest.fixture(scope="session")
def taught(make_scene):
    return make_scene("taught", seed=1, events_per_action=5)


@pytest.fixture(scope="session")
def watched(make_scene):
    return make_scene("watched", seed=2, events_per_action=3)


@pytest.fixture(scope="session")
def still(make_scene):
    return make_scene("still", seed=3, events_per_action=0, passers_by=False)


@pytest.fixture(scope="session")
def model(taught, index):
    return longwatch.train(taught.labels, index=index)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "yard.model"
    longwatch.save_model(model, path)
    return path


@pytest.fixture
def run(capfd, monkeypatch, tmp_path):
    """Run a command in an empty folder. Returns its exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["longwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capfd.readouterr()

    return run


@pytest.fixture
def refused(run, tmp_path):
    """Run a command that must fail with one line and leave every file as it was. Returns that line."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refused(*arguments):
        before = files()
        status, out, err = run(*arguments)
        assert (status, out, files()) == (2, "", before)
        assert err.startswith("error: ") and err.count("\n") == 1
        return err

    return refused


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The folder of a tiny timm network. Its weights are drawn by NumPy, so that they are the same everywhere."""
    import timm
    import torch

    network, rng = timm.create_model("test_resnet", num_classes=0), np.random.default_rng(0)
    for weights in network.parameters():
        if weights.ndim == 4:
            drawn = rng.standard_normal(weights.shape) / np.sqrt(weights[0].numel())
            weights.data = torch.from_numpy(drawn.astype(np.float32))
    folder = tmp_path_factory.mktemp("backbone")
    timm.models._hub.save_for_hf(network, folder, safe_serialization=True)
    return folder


@pytest.fixture(scope="session")
def make_crowd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowds")

    @cache
    def make(seed, n_rounds=1):
        video = folder / f"crowd{seed}.mp4"
        events = render_crowd(video, seed=seed, n_rounds=n_rounds, size_px=(480, 270))
        longwatch.write_results(events, video.with_suffix(".csv"))
        return Scene(video, video.with_suffix(".csv"), events)

    return make


@pytest.fixture(scope="session")
def group_model(make_crowd, backbone, tmp_path_factory):
    taught, path = make_crowd(1, 5), tmp_path_factory.mktemp("groups") / "crowd.model"
    longwatch.train(
        taught.labels,
        kind="groups",
        out=path,
        people=longwatch.People(boxes=taught.video.parent, backbone=backbone),
    )
    return path
