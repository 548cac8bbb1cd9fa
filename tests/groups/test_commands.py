import csv
import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

import longwatch
from benchmarks.crowds import is_found
from longwatch import People
from longwatch.people import extra
from longwatch.showcase import run as showcase


@pytest.fixture
def crowd(make_crowd):
    return make_crowd(2)


def rows_of(printed):
    return list(csv.DictReader(io.StringIO(printed)))


def test_a_queue_and_a_chat_are_found_at_once_with_their_members(group_model, make_crowd):
    scenes = [make_crowd(seed) for seed in (2, 3, 4)]
    found = longwatch.detect(
        group_model, [one.video for one in scenes], people=People(boxes=scenes[0].video.parent)
    )
    hits = [
        is_found(true, (one for one in found if one.video == true.video))
        for scene in scenes
        for true in scene.events
    ]
    assert sum(hits) >= 5 and len(found) <= 6
    for event in found:
        shares = list(map(float, event.extra["attention"].split()))
        assert sum(shares) == pytest.approx(1, abs=0.01) and shares == sorted(shares, reverse=True)
        assert len(shares) == len(event.extra["members"].split()) == len(event.extra["member_boxes"].split())


def test_the_model_is_cross_validated_and_survives_saving(group_model, tmp_path):
    model = longwatch.load_model(group_model)
    assert model.labels == ("chat", "queue")
    assert all(one.n_examples == 5 and one.n_found >= 4 and one.n_false <= 1 for one in model.quality)
    longwatch.save_model(model, tmp_path / "again.model")
    assert (tmp_path / "again.model").read_bytes() == group_model.read_bytes()


def test_detect_and_eval_on_the_command_line(run, group_model, crowd):
    boxes = crowd.video.with_suffix(".people.csv")
    assert run("detect", group_model, crowd.video, "--people", boxes, "--out", "found.csv")[0] == 0
    status, out, _ = run("eval", crowd.labels, "found.csv", "--json")
    assert status == 0 and json.loads(out)["confusion"]["counts"] == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    x, y, w, h = next(event.box for event in crowd.events if event.label == "chat")
    _, out, _ = run(
        "detect", group_model, crowd.video, "--people", boxes, "--zone", f"here={x},{y},{x + w},{y + h}"
    )
    assert [(row["label"], row["zone"]) for row in rows_of(out)] == [("chat", "here")]


def test_train_on_the_command_line_without_boxes_in_the_labels(run, make_crowd, backbone, crowd, tmp_path):
    queues = [replace(event, box=None) for event in make_crowd(1, 5).events if event.label == "queue"]
    longwatch.write_results(queues, tmp_path / "queues.csv")
    people = "--people", crowd.video.parent
    status, out, _ = run(
        "train", "queues.csv", "--kind", "Groups", "--out", "q.model", "--backbone", backbone, *people
    )
    assert status == 0 and "queue" in out
    assert "queue" in [row["label"] for row in rows_of(run("detect", "q.model", crowd.video, *people)[1])]


def test_jobs_and_the_index_change_nothing(group_model, crowd, tmp_path):
    people = People(boxes=crowd.video.parent)
    runs = [
        longwatch.detect(
            group_model, crowd.video, people=people, min_score=0, index=tmp_path / name, jobs=jobs
        )
        for name, jobs in (("a", 1), ("b", 3), ("b", 2))
    ]
    assert runs[0].events and runs[0] == runs[1] == runs[2]
    assert set(longwatch.index_summary(index=tmp_path / "a").tier_bytes) == {"people", "plans"}


def test_classify_names_a_clip_and_owns_up_to_an_empty_one(run, group_model, crowd, tmp_path):
    for true in crowd.events:
        rows = crowd.video.with_suffix(".people.csv").read_text().splitlines()
        own = [
            row
            for row in rows[1:]
            if row.split(",")[1] in true.extra["members"].split()
            and true.start_seconds < float(row.split(",")[0]) < true.end_seconds
        ]
        (tmp_path / "own.csv").write_text("\n".join([rows[0], *own]))
        (row,) = rows_of(run("classify", group_model, crowd.video, "--people", "own.csv")[1])
        assert row["label"] == true.label and set(row["members"].split()) == set(
            true.extra["members"].split()
        )
    (tmp_path / "own.csv").write_text(rows[0])
    status, out, err = run("classify", group_model, crowd.video, "--people", "own.csv")
    assert status == 0 and rows_of(out)[0]["score"] == "0.5" and "Nobody was seen" in err


@pytest.mark.parametrize("n_people", [0, 1, 200])
def test_any_number_of_people(group_model, crowd, tmp_path, n_people):
    rows = [f"{t},{n},{20 * (n % 25) - 15},{20 * (n // 25)},18,50" for t in range(4) for n in range(n_people)]
    (tmp_path / "boxes.csv").write_text("\n".join(["time,track,x,y,w,h", *rows]))
    found = longwatch.detect(
        group_model, crowd.video, people=People(boxes=tmp_path / "boxes.csv"), min_score=0
    )
    assert found.complete and (n_people == 200 or not found.events)
    (named,) = longwatch.classify(group_model, crowd.video, people=People(boxes=tmp_path / "boxes.csv"))
    assert len(named.extra.get("members", "").split()) == n_people and 0.5 <= named.score <= 1


def test_a_video_that_its_boxes_do_not_fit_stops_no_other(run, group_model, crowd, tmp_path):
    for name in ("a", "b", "c"):
        shutil.copy(crowd.video, tmp_path / f"{name}.mp4")
    shutil.copy(crowd.video.with_suffix(".people.csv"), tmp_path / "a.csv")
    (tmp_path / "b.csv").write_text("time,x,y,w,h\n600,5,5,30,70\n")
    (tmp_path / "c.csv").write_text("time,x,y,w,h\n")
    status, out, err = run("detect", group_model, ".", "--people", ".")
    assert status == 1 and [row["video"] for row in rows_of(out)] == ["a.mp4"] * 2
    assert "b.mp4 ends at" in err and "Nobody was seen" in err


def test_detection_loads_no_torch(group_model, crowd):
    script = (
        "import sys, longwatch as l; l.detect(*sys.argv[1:3], people=l.People(boxes=sys.argv[3])); "
        "sys.exit('torch' in sys.modules)"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", script, group_model, crowd.video, crowd.video.parent]
        ).returncode
        == 0
    )


def test_without_the_extra_the_install_command_is_named(refused, monkeypatch, group_model, crowd):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    for command in (
        ("train", crowd.labels, "--kind", "groups", "--out", "a.model"),
        ("demo", "--kind", "groups"),
        ("detect", group_model, crowd.video),
        ("scan", crowd.video, "--objects"),
    ):
        assert "pip install '.[groups]'" in refused(*command)


def test_options_that_would_be_ignored_are_refused(refused, model_file, group_model, crowd):
    assert "--kind groups" in refused("detect", model_file, crowd.video, "--people", crowd.video.parent)
    assert "--kind groups" in refused("train", crowd.labels, "--out", "a.model", "--backbone", "x")
    assert "--objects" in refused("scan", crowd.video, "--detector", "x")
    assert "one or the other" in refused(
        "detect", group_model, crowd.video, "--people", ".", "--detector", "x"
    )


def test_another_backbone_is_refused_and_a_moved_one_is_not(group_model, crowd, backbone, tmp_path):
    people = People(boxes=crowd.video.parent, backbone=shutil.copytree(backbone, tmp_path / "moved"))
    assert len(longwatch.detect(group_model, crowd.video, people=people)) == 2
    model = longwatch.load_model(group_model)
    with pytest.raises(longwatch.ModelError, match="other weights"):
        longwatch.detect(
            replace(model, sources=model.sources._replace(backbone_digest="0")), crowd.video, people=people
        )


def test_a_model_with_any_member_missing_or_swapped_is_refused(group_model, tmp_path):
    with zipfile.ZipFile(group_model) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for spoilt in members.keys() - {"model.json"}:
        other = members["latent/out.npy" if spoilt != "latent/out.npy" else "latent/out_bias.npy"]
        for changed in (
            {name: content for name, content in members.items() if name != spoilt},
            members | {spoilt: other},
        ):
            with zipfile.ZipFile(tmp_path / "bad.model", "w") as archive:
                for name, content in changed.items():
                    archive.writestr(name, content)
            with pytest.raises(longwatch.ModelError, match="is damaged"):
                longwatch.load_model(tmp_path / "bad.model")


def test_the_demo(run, monkeypatch, backbone, tmp_path):
    monkeypatch.setattr("longwatch.pipeline.census.USUAL_BACKBONE", backbone)
    monkeypatch.setattr(showcase, "_SCENES", {"teach": (1, 4), "watch": (2, 1)})
    status, out, err = run("demo", "shown", "--kind", "groups")
    assert status == 0 and sorted(row["label"] for row in rows_of(out)) == ["chat", "queue"]
    assert "rendered" in err and (tmp_path / "shown" / "found.png").is_file()
