"""Frames that are decoded as they arrive get the steps and times that a plan gives them."""

import pytest

from longwatch.types import UnreadSpan
from longwatch.video.arriving import Arrival, Decoder, track_of
from longwatch.video.source import open_video, read_packets
from tests.video import clips


def arrived(path, *, skip=0, is_live=False):
    container, stream = open_video(path)
    with container:
        track = track_of(container, stream, is_live=is_live)
        packets = list(read_packets(container, stream))[skip:]
    decoder = Decoder(track, 10, start_seconds=0, raw_fps=None, draft=False)
    shown = [one for packet in packets for one in decoder.decode(Arrival(packet, 0))] + decoder.finish()
    frames = [one for one in shown if not isinstance(one, UnreadSpan)]
    return frames, [one for one in shown if isinstance(one, UnreadSpan)]


def listed(frames):
    return [(one.step, round(one.seconds, 2), clips.number_in(one.luma)) for one in frames]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b.mp4", {}),
        ("b.ts", {}),
        ("b.avi", {}),
        ("raw.h264", {}),
        ("open.mkv", {"options": clips.OPEN_GOP, "rate": 30}),
        ("slow.ts", {"rate": 2}),
        ("jpeg.avi", {"codec": "mjpeg", "options": {}, "pix_fmt": "yuvj420p"}),
    ],
)
def test_they_are_the_frames_of_a_planned_read(tmp_path, name, options):
    video = clips.write_clip(tmp_path / name, **options)
    frames, lost = arrived(video)
    assert listed(frames) == listed(clips.read_all(video)[1]) and not lost


def test_a_turned_picture_is_shown_upright(tmp_path):
    video = clips.write_clip(tmp_path / "turned.mp4", display={"degrees": 90})
    assert (arrived(video)[0][0].luma == clips.read_all(video)[1][0].luma).all()


def test_a_stream_that_is_joined_midway_begins_at_a_keyframe(tmp_path):
    frames, lost = arrived(clips.write_clip(tmp_path / "a.ts"), skip=7)
    assert listed(frames)[0] == (0, 0, 25) and not lost


def test_stamps_that_start_again_go_on_and_a_jump_is_a_gap(tmp_path):
    first = clips.write_clip(tmp_path / "a.ts", [*range(50), *range(300, 350)], options=clips.NO_B_FRAMES)
    second = clips.write_clip(tmp_path / "b.ts", range(50), first_number=100, options=clips.NO_B_FRAMES)
    frames, lost = arrived(clips.concatenate(tmp_path / "both.ts", first, second))
    assert lost[0] == pytest.approx((2, 12, "no frames were recorded"))
    assert frames[-1].seconds == pytest.approx(16, abs=0.15)


def test_a_camera_that_sets_its_clock_loses_no_time(tmp_path):
    video = clips.write_clip(
        tmp_path / "a.mkv", [*range(50), *range(90_050, 90_100)], options=clips.NO_B_FRAMES
    )
    frames, lost = arrived(video, is_live=True)
    assert frames[-1].seconds == pytest.approx(4, abs=0.15) and not lost


def test_damage_is_withheld_up_to_the_next_keyframe(tmp_path):
    video = clips.write_clip(tmp_path / "a.ts", scale=3)
    positions = clips.packet_positions(video)
    clips.zero_bytes(video, positions[58], positions[61])
    frames, lost = arrived(video)
    planned = clips.read_all(video)[2]
    assert lost[0] == planned[0] and lost[-1][1:] == planned[-1][1:] == (3, "the frames are damaged")
    assert all(clips.number_in(one.luma[::3, ::3]) == round(25 * one.seconds) for one in frames)
