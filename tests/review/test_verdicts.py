"""Nothing that was clicked is lost."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

import longwatch
from longwatch.review.verdicts import Verdicts
from longwatch.video.decode import read_pictures
from longwatch.video.plan import plan_video
from tests.review.conftest import Client
from tests.video.clips import number_in, write_clip


def gists(labels):
    return [(row.label, row.verdict) for row in longwatch.read_labels(labels)]


def test_each_verdict_is_in_a_plain_table_before_it_is_answered(serve, folder, guesses, tmp_path):
    client = serve(folder, events=guesses)
    first, second, third, *_ = client.cards()
    client.judge(first, "yes")
    client.judge(second, "no")
    client.judge(third, "yes", label="=1+1", end=third["start"] + 1)
    rows = longwatch.read_labels(tmp_path / "labels.csv").events
    assert gists(tmp_path / "labels.csv") == [
        (first["label"], "yes"),
        (second["label"], "no"),
        ("=1+1", "yes"),
    ]
    assert (rows[0].score, rows[2].score) == (0.9, None)
    assert rows[2].end_seconds - rows[2].start_seconds == pytest.approx(1)
    assert rows[0].extra["clock_start"].startswith("2026-03-14T22:15:")
    assert ",'=1+1," in (tmp_path / "labels.csv").read_text()
    assert [card["id"] for card in client.cards(view="no")] == [second["id"]]
    assert len(client.cards(view="check")) == len(guesses) - 3


def test_undo_takes_back_its_own_change_and_not_another_tabs(serve, folder, guesses, tmp_path):
    client = serve(folder, events=guesses)
    card = client.cards()[0]
    accepted, rejected = client.judge(card, "yes"), client.judge(card, "no")
    assert "changed elsewhere" in client.post("undo", undo=accepted["undo"]).json()["error"]
    assert client.post("undo", undo=rejected["undo"]).json()["card"]["verdict"] == "yes"
    assert client.post("undo", undo=accepted["undo"]).json()["card"] == card
    client.served.close()
    assert gists(tmp_path / "labels.csv") == []
    assert not list((tmp_path / "labels.kept-clips").iterdir())


def test_two_servers_on_one_file_lose_nothing(serve, folder, guesses, tmp_path):
    clients = serve(folder, events=guesses), serve(folder, events=guesses)
    cards = clients[0].cards()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: clients[number % 2].judge(cards[number], "yes"), range(len(cards))))
    assert len(gists(tmp_path / "labels.csv")) == len(cards)
    assert [client.settled()["accepted"] for client in clients] == [len(cards)] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
@pytest.mark.parametrize(("ending", "status"), [("SIGKILL", -9), ("SIGINT", 0)])
def test_verdicts_and_clips_outlast_the_command(serve, folder, guesses, tmp_path, ending, status):
    longwatch.write_results(guesses, tmp_path / "found.csv")
    command = [sys.executable, "-m", "longwatch", "review", "yard", "--events", "found.csv", "--no-browser"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            client = Client(SimpleNamespace(url=process.stdout.readline().strip()))
            client.judge(client.cards()[0], "yes")
        finally:
            process.send_signal(getattr(signal, ending))
    assert process.returncode == status
    again = serve(folder, events=guesses, labels=tmp_path / "longwatch-labels.csv")
    assert again.settled()["accepted"] == 1
    again.served.close()
    assert len(list(tmp_path.glob("longwatch-labels.kept-clips/v*.mp4"))) == 1


def test_verdicts_follow_a_moved_and_renamed_video_with_a_new_index(serve, folder, video, guesses, tmp_path):
    client = serve(folder, events=guesses)
    client.judge(client.cards()[0], "yes")
    client.judge(client.cards()[1], "no")
    client.served.close()
    (tmp_path / "moved").mkdir()
    moved = video.rename(tmp_path / "moved" / "other.mp4")
    later = [replace(one, video=moved, end_seconds=one.end_seconds + 0.2) for one in guesses]
    client = serve(moved.parent, events=later, index=tmp_path / "new-index")
    assert len(client.cards(view="check")) == len(guesses) - 2
    assert {row.video for row in longwatch.read_labels(tmp_path / "labels.csv")} == {moved}


def test_a_rescan_keeps_verdicts_and_finds_new_videos(serve, folder, still):
    client = serve(folder)
    n_moving = len(client.cards())
    assert "name of its own" in client.post("judge", **client.cards()[0] | {"verdict": "yes"}).json()["error"]
    client.judge(client.cards()[0], "no")
    shutil.copy(still.video, folder / "shed.mp4")
    client.post("rescan")
    state = client.settled()
    assert state["summary"].startswith("2 videos") and state["rejected"] == 1
    assert 0 < len(client.cards()) < n_moving


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4")])
def test_a_kept_clip_shows_the_same_frames_once_the_video_is_overwritten(serve, tmp_path, name, codec):
    video = tmp_path / name
    write_clip(video, range(500), codec=codec, options={"g": "25", "b": "400k"})
    client = serve(
        video, events=[longwatch.Event(video=video, label="a", start_seconds=9.2, end_seconds=11, score=1)]
    )
    client.judge(card := client.cards()[0], "yes")
    while not list(tmp_path.glob("labels.kept-clips/v*.mp4")):
        assert not client.settled()["faults"]
    write_clip(video, range(500), codec=codec, options={"g": "25"}, first_number=1000)
    assert "overwritten" in client.post("judge", **card | {"verdict": "no"}).json()["error"]
    client.served.close()
    with pytest.warns(longwatch.LabelWarning, match="Kept clips stand in"):
        (row,) = longwatch.read_labels(tmp_path / "labels.csv")
    (picture,) = read_pictures(row.video, plan_video(row.video), [row.start_seconds])
    assert number_in(picture[..., 1]) == 230

    client = serve(video, events=[])
    (card,) = client.cards(view="yes")
    client.judge(card, "yes", end=card["end"] - 1)
    assert f"{name},a,9.2,10.0," in (tmp_path / "labels.csv").read_text()


@pytest.fixture
def all_accepted(serve, folder, guesses):
    client = serve(folder, events=guesses)
    for card in client.cards():
        client.judge(card, "yes")
    client.served.close()


def test_overwritten_footage_with_no_kept_clip_teaches_nothing(
    all_accepted, serve, folder, video, taught, tmp_path, run
):
    shutil.rmtree(tmp_path / "labels.kept-clips")
    shutil.copy(taught.video, video)
    status, _, err = run("train", "labels.csv", "--out", "wrong.model")
    assert status == 2 and f"{video.name} has been overwritten" in " ".join(err.split())
    with pytest.warns(longwatch.LabelWarning, match="no longer the video"):
        longwatch.read_labels(tmp_path / "labels.csv")

    client = serve(folder, events=[])
    assert "has been overwritten" in client.settled()["faults"][0]
    assert client.cards(view="yes") == []
    assert "nothing to learn" in client.post("train").json()["error"]
    assert not client.settled()["job"]["error"]  # so that the refusal does not stay on the page


def test_train_learns_from_kept_clips_when_the_video_is_gone(all_accepted, video, taught, tmp_path, run):
    video.unlink()
    status, _, err = run("train", "labels.csv", "--out", "kept.model")
    assert status == 0 and "Kept clips stand in" in err
    found = longwatch.detect(tmp_path / "kept.model", taught.video, min_score=0)
    assert longwatch.evaluate(taught.labels, found).mean.spacetime_ap[0.125] > 0.6
    assert run("scan", tmp_path)[0] == 2  # a search passes over the clips


def test_a_typed_table_keeps_its_rows_its_columns_and_a_copy(serve, folder, guesses, tmp_path):
    typed = "My study\nFile;Behaviour;Start;Stop;Who\ngate_20260314_221500;Wave;0:01;0:02;Ann\ngone.mp4;fall;1;2;Bo\n"
    (tmp_path / "labels.csv").write_text(typed)
    client = serve(folder, events=guesses)
    assert (tmp_path / "labels.csv").read_text() == typed
    client.judge(client.cards(view="check")[0], "yes", label="wave")
    rows = longwatch.read_labels(tmp_path / "labels.csv")
    assert [(row.label, row.extra.get("Who")) for row in rows] == [
        ("Wave", "Ann"),
        ("fall", "Bo"),
        ("Wave", None),
    ]
    assert (tmp_path / "labels.before-review.csv").read_text() == typed


def test_a_file_that_was_spoilt_meanwhile_is_not_overwritten(serve, folder, guesses, tmp_path):
    client = serve(folder, events=guesses)
    card = client.cards()[0]
    (tmp_path / "labels.csv").write_text("video,label,start,end\na.mp4,fall,9,1\n")
    assert "row 2" in client.post("judge", **card | {"verdict": "yes"}).json()["error"]
    assert (tmp_path / "labels.csv").read_text().endswith("9,1\n")


def test_rows_are_named_by_their_place_once_saving_has_dropped_a_title(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("Study 4\nvideo,label,start,end\na.mp4,fall,1,2\n")
    verdicts = Verdicts(labels, [])
    with verdicts.editing():
        pass
    (saved,) = longwatch.read_labels(labels)
    assert [row.origin for row in verdicts.rows.values()] == [saved.origin] == ["labels.csv, row 2"]
