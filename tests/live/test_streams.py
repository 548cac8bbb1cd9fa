"""Streams from real servers on 127.0.0.1."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import longwatch
from benchmarks import serving
from benchmarks.agreement import agreement
from benchmarks.loopback import wait_until
from benchmarks.serving import PASSWORD, Recorder, StreamServer, http_camera
from longwatch.live import streams
from longwatch.video.address import Address
from tests.motion.shapes import Mover, film


@pytest.fixture
def server(tmp_path, needs_stream_server):
    return StreamServer(tmp_path)


def publisher(video, server):
    return Recorder(video, server.address, "rtsp", 12, {"rtsp_transport": "tcp"})


def test_an_rtsp_camera_is_followed_through_an_outage_and_its_password_kept(server, passes, tmp_path):
    out, err, ran = tmp_path / "out", tmp_path / "err", tmp_path / "ran"
    script = "import os, sys; print(sys.argv[2:], dict(os.environ), file=open(sys.argv[1], 'a'))"
    command = [sys.executable, "-m", "longwatch", "watch", server.address.replace("//", "//viewer@")]
    command += ["--run", f'"{sys.executable}" -c "{script}" "{ran}" {{json}}']

    def lines():
        return [json.loads(line) for line in out.read_text().splitlines()]

    environment = os.environ | {"LONGWATCH_PASSWORD": PASSWORD}
    with ExitStack() as cleanup:
        with server:
            recorder = publisher(passes, server)
            files = {
                "stdout": cleanup.enter_context(out.open("w")),
                "stderr": cleanup.enter_context(err.open("w")),
            }
            cleanup.callback((process := subprocess.Popen(command, env=environment, **files)).kill)
            wait_until(lambda: server.n_readers)
            recorder.copy()  # it stays connected, so that the server's death is what ends the stream
            wait_until(lambda: len(lines()) == 3)
        wait_until(lambda: len(lines()) == 4)
        with server:
            recorder = publisher(passes, server)
            wait_until(lambda: server.n_readers)
            recorder.copy()
            wait_until(lambda: len(lines()) == 8)
            for _ in range(2):  # as `timeout` sends it
                process.send_signal(signal.SIGTERM)
                time.sleep(0.005)
            assert process.wait(60) == 1
    assert [line["type"] for line in lines()] == ["event"] * 3 + ["gap"] * 2 + ["event"] * 3
    lost, gap = lines()[3:5]
    assert (
        lost["end"] is None
        and lost["start"] == gap["start"] == pytest.approx(24, abs=0.5)
        and gap["end"] > 24
    )
    true = [
        seconds for event in longwatch.scan(passes) for seconds in (event.start_seconds, event.end_seconds)
    ]
    for events, shift_seconds in ((lines()[:3], 0), (lines()[5:], gap["end"])):
        assert [one[key] - shift_seconds for one in events for key in ("start", "end")] == pytest.approx(
            true, abs=1
        )
    assert {line["video"] for line in lines()} == {server.address} and "not seen" in err.read_text()
    assert len(ran.read_text().splitlines()) == 6
    assert not any("s3cr" in path.read_text() for path in (out, err, ran))


def test_a_wrong_password_is_refused_and_not_repeated(server, run):
    with server:
        status, out, err = run("watch", server.with_login("hunter2"))
    assert (status, out) == (2, "") and "refused the user or the password" in err and "hunter2" not in err


def test_an_unreachable_camera_fails_alone_and_is_a_gap_among_others(listen, passes, monkeypatch):
    monkeypatch.setattr(streams, "_FIRST_TRIES_SECONDS", 0)
    address = f"rtsp://admin:hunter2@127.0.0.1:{serving.free_port()}/a"
    with (
        pytest.raises(longwatch.VideoError, match="cannot be opened") as raised,
        longwatch.watch(address) as watch,
    ):
        list(watch)
    assert raised.value.__context__ is None and "hunter2" not in "".join(
        traceback.format_exception(raised.value)
    )
    with listen([address, passes]) as heard:
        heard.wait_for(lambda: len(heard.events) == 3 and heard.gaps)
    assert [gap.source for gap in heard.gaps] == [address.replace("admin:hunter2@", "")]


def test_a_transport_stream_over_http_gives_the_events_of_detect(listen, model, watched):
    offline, over = list(longwatch.detect(model, watched.video)), threading.Event()

    def send(connection):
        Recorder(watched.video, connection, "mpegts", 1000).run()
        over.wait()

    with http_camera("video/mp2t", send) as address, listen(address, model) as heard:
        heard.wait_for(lambda: agreement(offline, heard.events).matched == len(offline) > 0)
        over.set()
    assert len(heard.events) == len(offline)
    assert {one.source for one in heard.events} == {address.removesuffix("&password=hunter2")}


def test_jpeg_pictures_over_http_are_timed_by_their_arrival(listen, passes):
    sent_seconds = []

    def send(connection):
        for frame in film(4.5, Mover(1, 2, 20, 10, 120), noise=0):
            picture = cv2.imencode(".jpg", frame)[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
            connection.write(head.encode() + picture + b"\r\n")
            sent_seconds.append(time.monotonic())
            time.sleep(0.1)

    with http_camera("multipart/x-mixed-replace; boundary=frame", send) as address, listen(address) as heard:
        heard.wait_for(lambda: heard.events)
    # At the 25 a second that FFmpeg assumes, it would end at 0.8 s.
    assert heard.events[0].end_seconds == pytest.approx(sent_seconds[20] - sent_seconds[0], abs=0.7)


@contextmanager
def web_server(folder, port):
    handler = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", port), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield
        server.shutdown()


def test_a_finished_file_on_a_server_is_read_once_and_has_no_clock(passes, tmp_path):
    Recorder(passes, str(tmp_path / "a.ts"), "mpegts", 1000).run()
    with (
        web_server(tmp_path, port := serving.free_port()),
        longwatch.watch(f"http://127.0.0.1:{port}/a.ts") as watch,
    ):
        told = list(watch)
    assert [(round(one.start_seconds), one.extra) for one in told] == [(2, {}), (9, {}), (17, {})]


def test_a_playlist_that_comes_back_repeats_nothing(listen, passes, tmp_path):
    Recorder(passes, str(tmp_path / "%d.ts"), "segment", 1000, {"segment_times": "7,13"}).run()
    port = serving.free_port()

    def list_segments(count, last_line=""):
        segments = "".join(f"#EXTINF:0.2,\n{number}.ts\n" for number in range(count))
        (tmp_path / "new").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{segments}{last_line}\n")
        (tmp_path / "new").replace(tmp_path / "a.m3u8")

    list_segments(1)
    with listen(f"http://127.0.0.1:{port}/a.m3u8") as heard:
        with web_server(tmp_path, port):
            heard.wait_for(lambda: heard.events)
            n_gaps = len(heard.gaps)
        heard.wait_for(lambda: len(heard.gaps) > n_gaps)
        list_segments(3, "#EXT-X-ENDLIST")
        with web_server(tmp_path, port):
            heard.wait_for(lambda: len(heard.gaps) == n_gaps + 3)
    assert [round(one.start_seconds) for one in heard.events] == [2, 9, 17]
    assert heard.gaps[-2].start_seconds == heard.gaps[-2].end_seconds and heard.gaps[-1].end_seconds is None


def test_cameras_that_differ_after_the_password_keep_their_names():
    names = [str(Address(f"rtsp://cam/user=a&password=b&channel={n}&stream=0.sdp")) for n in (1, 2)]
    assert names[0] == "rtsp://cam/user=a&password=***?channel=1&stream=0.sdp" != names[1]


@given(st.text(st.characters(codec="utf-8"), max_size=8), st.sampled_from(["", ":554"]), st.booleans())
def test_no_password_is_shown(characters, port, escaped):
    secret = f"Zq9{quote(characters, safe='') if escaped else characters}Xw7"
    for text in (
        f"rtsp://admin:{secret}@cam{port}/a",
        f"rtsp://admin:1{secret}@cam{port}",
        f"http://cam{port}/flv?user=admin&password={secret}",
        f"http://cam{port}/video.cgi?loginpas={secret}",
        f"rtsp://cam{port}/user=admin_password={secret}_channel=1.sdp",
    ):
        try:
            shown = f"{Address(text)} {Address(text)!r}"
        except longwatch.OptionError as error:
            shown = str(error)
        assert "Zq9" not in shown and "Xw7" not in shown


@pytest.mark.parametrize(
    "arguments",
    [
        ("watch", "admin:hunter2@127.0.0.1/a"),
        ("watch", "rtsp:/admin:hunter2@127.0.0.1/a"),
        ("watch", "rtps://admin:hunter2@127.0.0.1/a"),
        ("watch", ".", "--model", "rtsp://admin:hunter2@127.0.0.1/a"),
        ("scan", "rtsp://admin:hunter2@127.0.0.1/a"),
    ],
)
def test_a_mistyped_address_is_not_repeated(refused, arguments):
    assert "hunter2" not in refused(*arguments)
