"""Runs each page's commands and programs, in order, in a folder of its own.

An input that a page does not make itself is made here, as its name suggests: so a new page needs nothing.
What never ends, needs a server or downloads a network is only parsed; other tests run those.
"""

import ast
import inspect
import re
import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from zipfile import ZipFile

import av
import numpy as np
import pytest
import typer

import longwatch
from longwatch.cli.commands import app
from longwatch.pipeline.likes import parse_like
from longwatch.places import zonefile
from longwatch.video.discover import VIDEO_SUFFIX
from tests.docs.pages import PAGES, blocks, commands, each_page, prose

COMMANDS = typer.main.get_command(app).commands
INPUTS = ("videos", "paths", "like", "model", "labels", "truth", "found", "events", "source")
"""The parameters that name inputs. Videos come first, so that labels can be of them."""
ONLY_PARSED = re.compile(
    r"longwatch[ .](demo|review|watch)\b|\b(cluster|objects|only)\b[ =]|--objects|kind[ =]+.?groups|dask|distributed"
)
SHELLS = ("sh", "bash", "console")


@pytest.fixture(scope="module")
def scene(make_scene):
    """Large enough for the pages' zones, and recorded on a night that they ask about."""
    scene = make_scene("manual", seed=4, events_per_action=3, passers_by=False, size_px=(800, 450))
    with av.open(scene.video) as source, av.open(scene.video.with_stem("dated"), "w") as dated:
        dated.metadata["creation_time"] = "2026-03-10T23:00:00Z"
        stream = dated.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                dated.mux(packet)
    return scene._replace(video=scene.video.with_stem("dated"))


class Props:
    """Makes missing inputs in the current folder. Labels are of the video that was made last."""

    def __init__(self, scene, model_file):
        self._scene, self._model_file, self._video = scene, model_file, None

    def supply(self, name, *, scored=False):
        path = Path(name)
        if path.exists():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.suffix:
            self.supply(path / "cam1.mp4")
        elif VIDEO_SUFFIX.fullmatch(path.suffix):
            self._video = Path(shutil.copy(self._scene.video, path)).absolute()
        elif path.suffix == ".model":
            shutil.copy(self._model_file, path)
        else:
            self._write_labels(path, 0.9 if scored else None)

    def example(self, like):
        """The pages' examples lie minutes into a video. This one is as valid, and lies in ours."""
        typed, true = parse_like(like), self._scene.events[0]
        self.supply(typed.video)
        box = "@{:g},{:g},{:g},{:g}".format(*true.box) if typed.box else ""
        return f"{typed.video}@{true.start_seconds}-{true.end_seconds}{box}"

    def _write_labels(self, path, score):
        if not self._video:
            self.supply("yard")
        events = [replace(event, video=self._video, score=score) for event in self._scene.events]
        if path.suffix == ".zip":
            longwatch.convert(events, "annotations.xml")
            with ZipFile(path, "w") as archive:
                archive.write("annotations.xml")
        else:
            longwatch.convert(events, path)


def here(word):
    """No example may reach outside its folder."""
    return word.lstrip("/~")


def run_command(words, props, run):
    program, name, *arguments = words
    if name.startswith("-"):
        assert run(name, *arguments)[0] == 0
        return
    parsed = COMMANDS[name].make_context(name, [*map(here, arguments)]).params
    if ONLY_PARSED.search(" ".join(words)):
        return
    examples = {}
    for key in filter(parsed.get, INPUTS):
        for value in parsed[key] if isinstance(parsed[key], list | tuple) else [parsed[key]]:
            if key == "like":
                examples[value] = props.example(value)
            else:
                props.supply(value, scored=key in ("found", "events"))
    status, _, err = run(name, *(examples.get(word, word) for word in map(here, arguments)))
    assert status == 0, f"{program} {name} {arguments}: {err}"


def parse_dask_command(words):
    _, name, *arguments = words
    for word in arguments:
        if word.endswith((".pem", ".crt", ".key")):
            Path(here(word)).parent.mkdir(parents=True, exist_ok=True)
            Path(here(word)).touch()
    import_module(f"distributed.cli.dask_{name}").main.make_context(name, [*map(here, arguments)])


def run_program(text, props, names):
    tree = ast.parse(dedent(text))
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and (
            match := re.fullmatch(r"longwatch\.(\w+)", ast.unparse(call.func))
        ):
            inspect.signature(getattr(longwatch, match[1])).bind(
                *call.args, **{k.arg: k for k in call.keywords}
            )
    if ONLY_PARSED.search(text):
        return
    texts = (
        node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    for node in sorted(texts, key=lambda node: (node.lineno, node.col_offset)):
        if re.search(r"\.\w+@\d", node.value):
            node.value = props.example(here(node.value))
        elif re.fullmatch(r"/\S+|\S+/|\S+\.(csv|model|mp4)", node.value):
            node.value = here(node.value)
            props.supply(node.value)
    if "fit_latent" in text:
        names |= own_features()
    exec(compile(tree, "<example>", "exec"), names)


def own_features():
    import torch

    people = np.random.default_rng(0).standard_normal((8, 2, 4096), np.float32)
    return {
        "people": list(people),
        "scenes": torch.from_numpy(people.mean(axis=1)),
        "classes": [0, 1] * 4,
        "videos": [0, 0, 1, 1, 2, 2, 3, 3],
        "padded_people": torch.from_numpy(people),
        "present": torch.ones(8, 2, dtype=torch.bool),
    }


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.stem)
def test_the_examples_work(page, scene, model_file, run, tmp_path):
    props, names = Props(scene, model_file), {"longwatch": longwatch}
    for language, text in blocks(page):
        if language == "python":
            run_program(text, props, names)
        elif language == "csv" or (language == "json" and '"longwatch-results"' in text):
            (sample := tmp_path / f"sample.{language}").write_text(text, "utf-8")
            assert longwatch.read_labels(sample).events or not text.startswith(("video,", "{"))
        elif language == "ini" and text.startswith("version"):
            assert zonefile.parse(page, text)
        for words in commands(text) if language in SHELLS else ():
            if words[0] == "longwatch":
                run_command(words, props, run)
            elif words[0] == "dask":
                parse_dask_command(words)


@each_page
def test_commands_named_in_sentences_exist_with_their_options(page):
    for text in re.findall(r"`longwatch ([a-z][^`]*)`", prose(page)):
        known = {option for parameter in COMMANDS[text.split()[0]].params for option in parameter.opts}
        assert set(re.findall(r"(?<!\S)--[\w-]+", text)) <= {*known, "--help"}, text


@pytest.mark.parametrize(
    "script",
    [
        "longwatch scan a/ --output b.csv",
        "longwatch scan a/ --out b.txt",
        "longwatch find a/ --like a.mp4@9-2",
        "cd a && .venv/bin/longwatch review a/ --prot 80 &",
    ],
)
def test_a_wrong_example_is_noticed(script, scene, model_file, run, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```sh\n{script}\n```\n")
    with pytest.raises(Exception, match=r"--output|b\.txt|ends before|--prot"):
        test_the_examples_work(page, scene, model_file, run, tmp_path)
