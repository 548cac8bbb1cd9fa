"""What the server gives, and what it refuses."""

import io
import json
import shutil
import socket
import threading
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

import longwatch
from longwatch.places.editing import add_shape
from longwatch.places.shapes import shape_of
from longwatch.places.zonefile import section_for
from longwatch.review import answers
from longwatch.review.catalog import video_key
from tests.video.clips import number_in, write_clip


def test_it_answers_only_its_own_address_with_the_token(serve, folder, guesses):
    client = serve(folder, events=guesses)
    root, token, _ = client.served.url.rsplit("/", 2)
    assert root.startswith("http://127.0.0.1:")
    assert "default-src 'self'" in client.http.get("").headers["content-security-policy"]
    for url in (f"{root}/", f"{root}/api/state", f"{root}/{token[:-1]}/api/state", f"{root}/é/"):
        assert client.http.get(url).status_code == 403
    assert client.http.get("api/state", headers={"host": "elsewhere.test"}).status_code == 403
    for origin in ("http://elsewhere.test", "null"):
        assert client.http.post("api/train", headers={"origin": origin}).status_code == 403
    assert client.http.get("api/train").status_code in (404, 405)
    assert client.http.post("api/judge", content=b" " * 200_000).status_code == 413
    assert serve(folder, events=guesses).served.url.split("/")[-2] != token


def test_it_serves_only_the_videos_that_it_was_given(serve, folder, guesses, still, tmp_path):
    other = shutil.copy(still.video, tmp_path / "private.mp4")
    longwatch.write_results([replace(guesses[0], video=other, score=None)], tmp_path / "labels.csv")
    client = serve(folder, events=[*guesses, replace(guesses[0], video=other)])
    assert len(client.cards()) == len(guesses) and "Left out: 1 event" in client.settled()["notes"][0]
    for name in (video_key(other), str(other), "../private.mp4"):
        assert client.get("stream", video=name, start=0, end=1).status_code == 409
    assert client.http.get("shared/%2e%2e/pages.py").status_code == 404


@pytest.mark.parametrize(
    "changes",
    [
        {"start": "soon"},
        {"end": 0},
        {"start": 1e9, "end": 2e9},
        {"box": [1]},
        {"label": " "},
        {"verdict": "hm"},
        {"id": []},
    ],
)
def test_a_malformed_verdict_is_refused(serve, folder, guesses, tmp_path, changes):
    client = serve(folder, events=guesses)
    answer = client.post("judge", **client.cards()[0] | {"verdict": "yes"} | changes)
    assert answer.status_code in (400, 409) and answer.json()["error"]
    assert not (tmp_path / "labels.csv").exists()


def test_the_command_refuses_what_it_cannot_use(refused, folder, still, tmp_path):
    (tmp_path / "empty").mkdir()
    longwatch.write_results([longwatch.Event(video=still.video, label="a", score=1)], tmp_path / "other.csv")
    assert "does not exist" in refused("review", "nowhere")
    assert "no video in it" in refused("review", "empty")
    assert "End the name with .csv" in refused("review", folder, "--labels", "mine.xlsx")
    assert "none of these videos" in refused("review", folder, "--events", "other.csv")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in refused("review", folder, "--port", taken.getsockname()[1])


def test_filters(serve, folder, guesses):
    x, y, w, h = guesses[0].box
    (folder / "longwatch-zones.txt").write_text(
        f"zone here = {x + w // 2},{y + h // 2},{x + w // 2 + 2},{y + h}"
    )
    client = serve(folder, events=guesses)

    def starts(**asked):
        return [card["start"] for card in client.cards(**asked)]

    def of(wanted):
        return [event.start_seconds for event in guesses if wanted(event)]

    middle, late = round(guesses[3].start_seconds + 0.1), 22 * 3600 + 15 * 60
    lengths = sorted(round(event.end_seconds - event.start_seconds, 2) for event in guesses)
    assert starts(hidden=["jump"]) == of(lambda e: e.label == "wave")
    assert starts(leastScore=0.65) == of(lambda e: e.score > 0.65)
    assert starts(hours=[late + middle, 3600]) == of(lambda e: e.end_seconds > middle)
    assert starts(hours=[3600, 7200]) == []
    assert starts(shortest=lengths[3]) == of(lambda e: e.end_seconds - e.start_seconds > lengths[3] - 0.005)
    assert guesses[0].start_seconds in starts(zone="here") and len(starts(zone="here")) < len(guesses)
    assert starts(order="score") == starts()


def test_the_least_taught_class_leads_and_a_second_guess_at_one_movement_waits(serve, folder, guesses):
    client = serve(folder, events=[*guesses, replace(guesses[0], label="yawn", score=0.01)])
    assert [card["label"] for card in client.cards(view="check")] == ["jump", "wave"] * 3 + ["yawn"]
    client.judge(client.cards(hidden=["yawn"])[0], "yes")
    offered = [card["label"] for card in client.cards(view="check")]
    assert "yawn" not in offered and offered[0] != guesses[0].label


def test_a_sure_guess_leads_a_faint_one_unless_it_touches_an_accepted_event(serve, folder, guesses):
    def guess(label, start, score):
        return replace(guesses[0], label=label, start_seconds=start, end_seconds=start + 2, score=score)

    events = [guess("a", 0, 0.9), guess("b", 1.5, 0.8), guess("a", 5, 0.7), guess("c", 10, 0.1)]
    client = serve(folder, events=events)
    client.judge(client.cards()[0], "yes")
    assert [card["start"] for card in client.cards(view="check")] == [5, 10, 1.5]


def test_training_also_offers_what_is_like_the_few_examples(serve, folder, guesses):
    jumps = [one for one in guesses if one.label == "jump"]
    client = serve(folder, events=jumps[:2])
    for card in client.cards():
        client.judge(card, "yes")
    client.post("train")
    client.settled()
    best = client.cards(view="similar")[0]
    assert best["start"] == pytest.approx(jumps[2].start_seconds, abs=0.7)
    assert best in client.cards(view="check") and best not in client.cards()


def test_a_stream_starts_at_its_frame_and_holds_a_picture_over_a_gap(serve, tmp_path):
    write_clip(video := tmp_path / "gap.mkv", [*range(100), *range(200, 300)])
    client = serve(video)
    assert "no frames were recorded" in client.settled()["losses"][0]
    assert 'class="cover unread"' in client.get("events").json()["timeline"]
    with av.open(io.BytesIO(client.get("stream", video=video_key(video), start=3, end=9).content)) as stream:
        shown = {round(f.time, 2): number_in(f.to_ndarray(format="gray")) for f in stream.decode(video=0)}
    assert (shown[0], shown[0.96], shown[5], len(shown)) == (75, 99, 100, 50)


def test_a_stream_that_is_dropped_is_closed(serve, folder, video, guesses, monkeypatch):
    closed = threading.Event()

    def endless():
        try:
            while True:
                yield bytes(1000)
        finally:
            closed.set()

    fragments = endless()  # held here, so that no garbage collection closes it
    monkeypatch.setattr(answers, "stream_span", lambda *_: fragments)
    asked = {"q": json.dumps({"video": video_key(video), "start": 0, "end": 9})}
    with serve(folder, events=guesses).http.stream("GET", "api/stream", params=asked) as answer:
        next(answer.iter_bytes())
    assert closed.wait(60)


def test_the_subject_is_followed_and_its_thumbnail_moves(serve, folder):
    client = serve(folder)
    walk = max(client.cards(), key=lambda card: card["box"][2] / (card["end"] - card["start"]))
    route = np.array(client.get("route", **walk).json())
    assert np.median(route[:, 3]) < walk["box"][2] / 2 < np.ptp(route[:, 1])
    strip = cv2.imdecode(np.frombuffer(client.get("picture", **walk, moving=True).content, np.uint8), 0)
    first, *_, last = np.hsplit(strip, 8)
    assert cv2.absdiff(first, last).max() > 50


def test_why_gives_the_voters_round_a_detection_and_a_groups_attention(serve, folder, guesses, model):
    client = serve(folder, model=model)
    card = client.cards(order="score", hidden=["motion"])[0]
    seconds, x, _, _, strengths = np.array(client.get("why", **card).json()["voters"]).T
    left, _, width, _ = card["box"]
    assert left < np.average(x, weights=strengths) < left + width
    assert card["start"] < np.average(seconds, weights=strengths) < card["end"]

    group = replace(guesses[0], extra={"member_boxes": "1:2:3:4 5:6:7:8", "attention": "0.75 0.25"})
    client = serve(folder, events=[group, guesses[1]])
    explained, unexplained = (client.get("why", **card).json() for card in client.cards())
    assert explained["members"] == [[1, 2, 3, 4, 0.75], [5, 6, 7, 8, 0.25]]
    assert "--model" in unexplained["error"]


def test_an_unfinished_file_is_marked_and_its_camera_keeps_its_zones(serve, folder, guesses):
    (folder / "gate_20260314_222000.mp4").write_bytes(b"")
    (folder / "longwatch-zones.txt").write_text("zone here = 1,1,50,50")
    client = serve(folder, events=guesses)
    timeline = client.get("events").json()["timeline"]
    assert timeline.count('class="lane"') == timeline.count("cover unread") == 1
    assert client.settled()["zones"] == ["here"]
    end = float(timeline.split('data-end="')[1].split('"')[0])
    assert "gate_20260314_222000.mp4" in client.get("moment", position=end - 2).json()["error"]


def test_drawing_leaves_the_rest_of_a_zones_file_and_other_cameras_alone(
    serve, folder, video, guesses, still
):
    shutil.copy(still.video, shed := folder / "shed_20260314_221500.mp4")
    typed = "# mine\nsize 768x432\nignore clock = 0,0,80,20\n\n[shed]\nzone door = 1,1,50,50\n"
    (zones := folder / "longwatch-zones.txt").write_text(typed)
    client = serve(folder, events=guesses)

    def draw(video, name, points=((10, 20), (100, 120)), kind="zone"):
        return client.post("draw", video=video_key(video), kind=kind, name=name, points=points)

    def shapes(video):
        return {
            one["name"]: one["points"][0]
            for one in client.get("video", video=video_key(video)).json()["shapes"]
        }

    draw(video, "bench").raise_for_status()
    draw(shed, "step", kind="line").raise_for_status()
    assert "twice" in draw(video, "Bench").json()["error"]
    assert "cross" in draw(video, "bow", [(0, 0), (50, 50), (50, 0), (0, 50)]).json()["error"]
    assert shapes(video) == {"bench": [10, 20], "clock": [0, 0]}
    assert shapes(shed).keys() == {"door", "clock", "step"}
    assert zones.read_text().startswith(typed) and "[gate]\nzone bench = (20,40) " in zones.read_text()
    client.post("erase", video=video_key(shed), kind="zone", name="door")
    assert "door" not in shapes(shed) and "# zone door" in zones.read_text()


@pytest.mark.parametrize(
    ("ours", "others", "heading"),
    [
        (["cam1_20260314_080000", "cam1_20260315_080000"], ["cam10_20260314_080000"], "cam1"),
        (["shed/2026-03-14/08-00-00", "shed/2026-03-15/08-00-00"], ["gate/2026-03-14/08-00-00"], "shed"),
        (["a/cam_20260314_080000"], ["b/cam_20260314_080000", "a/top_20260314_080000"], "a/cam"),
        (["20260314_080000_east"], ["20260314_080000_west"], "east"),
        (["monday", "tuesday"], [], "*"),
        (["monday"], ["cam1"], "monday.mp4"),
    ],
)
def test_a_new_section_fits_its_camera_alone(tmp_path, ours, others, heading):
    videos, path = [tmp_path / f"{name}.mp4" for name in ours + others], tmp_path / "zones.txt"
    add_shape(path, "zone", shape_of("zone", "door=1,1,9,9"), (64, 48), videos[0], videos)
    assert [bool(section_for(path, video)) for video in videos] == [True] * len(ours) + [False] * len(others)
    assert heading in section_for(path, videos[0]).heading


def test_training_can_be_stopped_and_only_one_job_runs(serve, folder, guesses, tmp_path):
    client = serve(folder, events=guesses, index=tmp_path / "cold")
    for card in client.cards():
        client.judge(card, "yes")
    client.post("train")
    assert "still under way" in client.post("rescan").json()["error"]
    client.post("stop")
    with pytest.raises(AssertionError, match="was stopped"):
        client.settled()
    assert not (tmp_path / "labels.review.model").exists()


def test_groups_are_trained_too(serve, make_crowd, backbone):
    crowd = make_crowd(1, n_rounds=2)
    people = longwatch.People(boxes=crowd.video.parent, backbone=str(backbone))
    client = serve(crowd.video, events=crowd.events, kind="groups", people=people)
    for card in client.cards():
        client.judge(card, "yes")
    client.post("train")
    assert {one["label"] for one in client.settled()["quality"]} == {event.label for event in crowd.events}
