import numpy as np
import pytest

from longwatch import LabelError
from longwatch.labels.people import read_people
from longwatch.people.given import GivenPeople
from longwatch.video.plan import plan_video

CVAT = """<?xml version="1.0"?><annotations>
<track id="7" label="Person"><box frame="10" xtl="10" ytl="20" xbr="40" ybr="90" outside="0"/>
<box frame="20" xtl="30" ytl="20" xbr="60" ybr="90" outside="0"/>
<box frame="21" xtl="0" ytl="0" xbr="9" ybr="9" outside="1"/></track>
<track id="8" label="car"><box frame="10" xtl="0" ytl="0" xbr="50" ybr="50" outside="0"/></track></annotations>"""
SAME_WALK = {
    "seconds": "time,track,x,y,w,h\n1,7,10,20,30,70\n2,7,30,20,30,70\n",
    "frames": "Frame,ID,left,top,width,height\n10,7.0,10,20,30,70\n20,7.0,30,20,30,70\n",
    "typed": "My boxes\n\nVideo;Time (s);Track;X;Y;W;H\nC:\\old\\CLIP.mp4;0:01;7;10,0;20;30;70\n"
    ";;;;;;\nclip.mp4;2,0;7;30;20;30;70\n",
    "mot": "11,7,10,20,30,70,1,-1,-1,-1\n11,9,0,0,50,50,0,-1,-1,-1\n21,7,30,20,30,70,1,-1,-1,-1\n",
    "mot with classes": "11,7,10,20,30,70,1,1,0.8\n11,9,0,0,50,50,1,3,1\n21,7,30,20,30,70,1,1,1\n",
    "cvat": CVAT,
}


@pytest.fixture
def given(film, tmp_path):
    video = film(lambda _: [], 5)

    def given(text):
        (tmp_path / "boxes.txt").write_text(text)
        return GivenPeople(read_people(tmp_path / "boxes.txt", [video])[video], plan_video(video), video.name)

    return given


@pytest.mark.parametrize("text", SAME_WALK.values(), ids=SAME_WALK)
def test_every_format_gives_the_same_walk(given, text):
    people = given(text)
    boxes, tracks = people.at(1.25)
    assert people.names[tracks[0]] == "7"
    np.testing.assert_allclose(boxes, [[[20, 15], [90, 45]]])
    assert not len(people.at(0.2).boxes) and not len(people.at(3).boxes)


def test_collective_activity_rows_have_no_tracks(given):
    boxes, tracks = given("11\t10\t20\t30\t70\t5\t3\n21\t30\t20\t30\t70\t1\t3\n").at(1.25)
    assert (boxes.tolist(), tracks.tolist()) == ([[[20, 10], [90, 40]]], [-1])


def test_boxes_off_the_frame_are_cut_or_left_out(given):
    people = given("time,x,y,w,h\n1,-10,280,30,70\n1,500,0,30,70\n")
    assert people.at(1).boxes.tolist() == [[[280, 0], [300, 20]]]
    assert "1 of the boxes" in people.notes[0]


def test_people_timed_a_moment_apart_are_seen_together_and_scant_boxes_are_noted(given):
    people = given(
        "\n".join(
            [
                "time,track,x,y,w,h",
                *(f"{t / 2 + n / 40},{n},{50 * n},0,30,70" for t in range(3) for n in range(4)),
            ]
        )
    )
    assert people.at(0.6).tracks.tolist() == [0, 1, 2, 3]
    assert people.notes == ["The boxes in boxes.txt cover only 0:00.0 to 0:01.0."]


def test_an_edit_changes_the_key_of_its_own_time_alone(given):
    rows = [f"{t / 2},1,10,20,30,70" for t in range(10)]
    before, after = (
        given("\n".join(["time,track,x,y,w,h", *rows, last])) for last in ("", "4.5,2,90,20,30,70")
    )
    assert before.digest(0, 2) == after.digest(0, 2) and before.digest(3, 5) != after.digest(3, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,x,y,w,h\n1,500,0,30,70", "no box lies within the 400x300 picture"),
        ("time,x,y,w,h\n1,0.1,0.1,0.2,0.4", "own pixels"),
        ("time,x,y,w,h\n60,5,0,30,70", "ends at 0:05.0"),
        ("time,x,y,w,h\n1,5,0,-30,70", "negative size"),
        ("time,x,y,w,h\n1,5,0,,70", "row 2: is incomplete"),
        ("time,x,y,w,h\n1,five,0,30,70", "row 2: x 'five'"),
        ("x,y,w,h\n5,0,30,70", "time or frame"),
        ("video,time,x,y,w,h\nother.mp4,1,5,0,30,70", "has no row for"),
        ("time,x,y,w,h\n" + "1,5,0,30,70\n" * 1001, "over 1000 boxes"),
        ("1,2,3\n", "line 1: is not a MOT row"),
        ("1,1,nan,0,30,70\n", "header|finite"),
        ("<annotations><track", "is not a CVAT file"),
        ("<annotations><image/></annotations>", "no track of boxes"),
        ("", "is empty"),
        ("time,id,x,y,w,h\n1,a,5,0,30,70\n1,a,50,0,30,70", "two boxes at 0:01.0"),
        ("0.5,1,5,0,30,70\n", "frame 0.5 is no whole number"),
        ("1,1,5,0,30,70,0\n", "means 'ignore'"),
    ],
    ids=range(17),
)
def test_bad_boxes_are_named(given, text, cause):
    with pytest.raises(LabelError, match=cause):
        given(text)


def test_each_of_several_videos_needs_its_own_boxes(tmp_path):
    videos = [tmp_path / "a.mp4", tmp_path / "b.mp4"]
    (tmp_path / "a.txt").write_text(SAME_WALK["mot"])
    with pytest.raises(LabelError, match="names no video, and there are 2"):
        read_people(tmp_path / "a.txt", videos)
    with pytest.raises(LabelError, match=r"no boxes for b\.mp4"):
        read_people(tmp_path, videos)
    (tmp_path / "b.xml").write_text(CVAT)
    (tmp_path / "both.csv").write_text("video,time,x,y,w,h\na.mp4,1,5,0,30,70\nb.mp4\n")
    for source, counts in ((tmp_path, [2, 2]), (tmp_path / "both.csv", [1, 0])):
        assert [len(marks.times) for marks in read_people(source, videos).values()] == counts


def test_namesakes_in_two_folders_do_not_share_their_boxes(tmp_path):
    videos = [tmp_path / camera / "a.mp4" for camera in ("door", "yard")]
    (tmp_path / "a.txt").write_text(SAME_WALK["mot"])
    with pytest.raises(LabelError, match=r"a\.txt: names no video, and there are 2"):
        read_people(tmp_path, videos)
    (tmp_path / "a.people.csv").write_text("video,time,x,y,w,h\nDoor/A,1,5,0,30,70\nyard/a.mp4\n")
    assert [len(marks.times) for marks in read_people(tmp_path, videos).values()] == [1, 0]
