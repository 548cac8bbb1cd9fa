import pytest

from longwatch.errors import LabelError
from longwatch.places.layout import layout_for
from longwatch.places.where import Where
from longwatch.places.zonefile import FILE_NAME
from longwatch.types import Box

# People keep these files: add to this sample, but never change what it means.
VERSION_1 = """\
# The house
version 1
size 640x480
ignore clock = 0,0,200,20

[cam1]
zone front door = 100,100,200,300  # the step too
zone bay #2 = (300,100) (400,100) (350,200)
line gate = 320,0,320,480

[cam1_night]
zone 10,10,50,50

[garden/]
line 0,240,640,250

[shed\\cam2]
[*-sub.mp4]
zone small = 0,0,64,48
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / FILE_NAME).write_text(VERSION_1)
    return tmp_path


def at(video, size_px=(640, 480), **asked):
    return layout_for(Where(**asked), video, *size_px)


@pytest.mark.parametrize(
    ("video", "names"),
    [
        ("cam1_0800.mp4", ("front door", "bay #2", "gate")),
        ("2024/05/CAM1.mp4", ("front door", "bay #2", "gate")),
        ("cam1/0800.mp4", ("front door", "bay #2", "gate")),
        ("cam10_0800.mp4", ()),
        ("cam1_old/0800.mp4", ()),
        ("cam1_night_0800.mp4", ("zone1",)),
        ("garden/may/cam1.mp4", ("line1",)),
        ("gardener.mp4", ()),
        ("garden/shed/cam2.mp4", ()),
        ("cam3-sub.mp4", ("small",)),
    ],
)
def test_each_camera_gets_its_section_and_the_shared_shapes(folder, video, names):
    layout = at(folder / video)
    assert (*layout.zone_names, *layout.directions) == names
    assert [area.name for area in layout.ignore] == ["clock"]


def test_the_note_names_the_file_and_is_the_same_for_a_camera(folder):
    note = f"Used {folder / FILE_NAME} [cam1]: 2 zones, 1 ignored area, 1 line."
    assert at(folder / "cam1_a.mp4").notes == at(folder / "cam1_b.mp4").notes == (note,)
    assert at(folder / "cam1.mp4").directions == {"gate": ("left", "right")}
    assert at(folder / "garden.mp4").directions == {"line1": ("up", "down")}


def test_relative_paths(folder, monkeypatch):
    (folder / "garden").mkdir()
    monkeypatch.chdir(folder / "garden")
    assert [*at("a.mp4").directions] == [*at("a.mp4", file=f"../{FILE_NAME}").directions] == ["line1"]
    assert at("../a.mp4").lines == ()


def test_shapes_are_scaled_from_the_stated_size(folder):
    layout = at(folder / "cam1.mp4", (320, 120))
    assert layout.lines[0].points_xy == ((160, 0), (160, 120))
    assert "scaled from 640x480 to 320x120" in layout.notes[0]
    assert at(folder / "cam1.mp4").lines[0].points_xy == ((320, 0), (320, 480))


@pytest.mark.parametrize("name", ["Longwatch-Zones.TXT", f"{FILE_NAME}.txt"])
def test_as_windows_saves_it(tmp_path, name):
    (tmp_path / name).write_bytes("\ufeffVersion: 1\r\n\r\n[ Cam1 ]\r\n\tZONE Tür=1;2;30;40 \r\n".encode())
    assert at(tmp_path / "cam1.mp4").zone_names == ("Tür",)


def test_a_found_file_gives_way_and_a_named_one_adds(folder):
    video, asked = folder / "cam1.mp4", {"zones": "mine=1,1,9,9", "ignore": "clock=1,1,9,9"}
    found, given = at(video, **asked), at(video, file=folder / FILE_NAME, **asked)
    assert (found.zone_names, found.lines, len(found.ignore)) == (("mine",), (), 2)
    assert "gave way" in found.notes[0]
    assert (given.zone_names, tuple(given.directions)) == (("front door", "bay #2", "mine"), ("gate",))
    assert at(video, file="none").ignore == ()
    with pytest.raises(LabelError, match="'gate' is given twice"):
        at(video, file=folder / FILE_NAME, lines="gate=1,1,9,9")


def test_a_file_with_nothing_for_a_video(tmp_path):
    path, video = tmp_path / FILE_NAME, tmp_path / "cam2.mp4"
    path.write_text("[cam1]\nzone 1,1,9,9")
    assert "has nothing for this camera" in at(video).notes[0]
    with pytest.raises(LabelError, match=r"has nothing for .*cam2\.mp4"):
        at(video, file=path)
    path.write_text("[cam1]\nzone 1,1,9,9\n[*]")
    assert at(video, file=path).zones == ()


def test_the_nearest_file_applies_and_changes_are_seen_at_once(folder):
    (folder / "sub").mkdir()
    video, nearer, where = folder / "sub" / "cam9.mp4", folder / "sub" / FILE_NAME, Where()
    before = layout_for(where, video, 640, 480)
    for name in "ab":
        nearer.write_text(f"zone {name}=1,1,9,9")
        layout = layout_for(where, video, 640, 480)
        assert (layout.zone_names, layout.ignore) == ((name,), ())
    nearer.unlink()
    assert layout_for(where, video, 640, 480) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version 2\nblob 1", "line 1: .*Upgrade"),
        ("\ndoor = 1,1,9,9", "line 2: .*does not begin with zone"),
        ("zone a=1,1,9", "line 1: The zone 'a' has 3 "),
        ("zone a=1,1,9,9\n[cam]\nzone a=2,2,9,9", "line 3: .*given twice"),
        ("[cam\n", "line 1: A heading"),
        ("[cam]\n[CAM]", "line 2: .*also on line 1"),
        ("[c?m]\n[cam]", "line 2: .*equally well"),
        ("size big", "line 1: .*1920x1080"),
        ("zone 1,1,9,9\nsize 64x48", "line 2: .*Move it above"),
        (
            "#\nzone a=640,0,700,50",
            "line 2: The zone 'a' lies outside the picture of cam.mp4, which is 640x480",
        ),
        ("", "has nothing for"),
    ],
)
def test_a_bad_file_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "z.txt").write_text(text)
    with pytest.raises(LabelError, match=rf"z\.txt.*{message}"):
        at(tmp_path / "cam.mp4", file=tmp_path / "z.txt")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(LabelError, match="cannot be read"):
        at(tmp_path / "cam.mp4", file=tmp_path / "z.txt")


def test_a_shape_may_reach_outside_the_picture_but_not_lie_there(tmp_path):
    video = tmp_path / "cam.mp4"
    assert at(video, zones="-9,-9,999,-9,999,999,-99,999", lines="-9,50,999,50").directions.keys() == {
        "line1"
    }
    for asked in ({"lines": "600,-90,700,10"}, {"ignore": "600,-90,700,10,700,-90"}):
        with pytest.raises(LabelError, match=r"cam\.mp4: .* lies outside"):
            at(video, **asked)


def test_a_corner_and_a_size_are_told_from_two_corners_where_they_can_be(tmp_path):
    def notes(zone):
        return layout_for(Where(zones={"car": zone}), tmp_path / "a.mp4", 1920, 1080).notes

    (note,) = notes("600,300,300,220")
    assert "'car' was taken as two corners" in note and note.endswith("give 600,300,900,520.")
    assert not notes("600,300,900,520")
    assert Where(zones=Box(600, 300, 300, 220)) == Where(zones="600,300,900,520")
