"""Each tool's conventions, on small files made here."""

import gzip
import io
import json
import zipfile
from dataclasses import replace

import pytest

from longwatch import LabelError, OptionError, evaluate, read_labels
from longwatch.labels import text
from longwatch.video import plan
from tests.video.clips import HEIGHT_PX, WIDTH_PX, write_clip

pytestmark = pytest.mark.filterwarnings("ignore::longwatch.LabelWarning")


def facts(results):
    def rounded(seconds):
        return None if seconds is None else round(seconds, 4)

    return [(e.video.name, e.label, rounded(e.start_seconds), rounded(e.end_seconds)) for e in results]


def zipped(name, content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def boris(events, **more):
    kinds = {
        "0": {"code": "run", "type": "State event"},
        "1": {"code": "peck", "type": "Point event with coding map"},
    }
    info = {"length": {"a.mp4": 100, "b.mp4": 50}, "media_creation_time": {"a.mp4": 1e9, "b.mp4": 1e9 + 500}}
    files = {"type": "MEDIA", "file": {"1": ["a.mp4", "b.mp4"], "2": []}, "media_info": info}
    rows = [[seconds, "", code, "", "", 7] for seconds, code in events]
    return {"behaviors_conf": kinds, "observations": {"day": files | {"events": rows} | more}}


def test_boris_removes_the_offset_and_splits_an_event_between_files(save, noted):
    events = [(15, "peck"), (100, "run"), (120, "run"), (110, "peck"), (160, "peck"), (150, "run")]
    project = save(boris(events, **{"time offset": 10}))
    results, notes = noted(project)
    assert facts(results) == [
        ("a.mp4", "peck", 5, 5),
        ("a.mp4", "run", 90, 100),
        ("b.mp4", "run", 0, 10),
        ("b.mp4", "peck", 0, 0),
        ("b.mp4", "peck", 50, 50),
    ]
    assert results.events[1].extra["event_id"] == results.events[2].extra["event_id"]
    assert "1 state with no other end, as 'run' (labels.dat, observation 'day', row 6)" in notes
    assert read_labels(save(gzip.compress(project.read_bytes()))) == results


def test_boris_times_may_be_dates(save):
    project = boris([(1e9 + 503, "peck")], media_creation_date_as_offset=True)
    assert facts(read_labels(save(project))) == [("b.mp4", "peck", 3, 3)]


AGGREGATED = (
    "Observation id,Source,Time offset (s),Media duration (s),sex,Subject,Behavior,Modifier #1,Modifier #2,"
    "Behavior type,Start (s),Stop (s),Media file name\n"
    "day,player #1:a.mp4;b.mp4|player #2:c.mp4,-20,100.000;50.000|9.000,f,No focal subject,run,fast,far,"
    "STATE,85.000,87.500,a.mp4\n"
)
OLD_AGGREGATED = "Observation id\tMedia file\tTotal length\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
OLD_TABULAR = (
    "Observation id,day\nPlayer #1,a.mp4\nTime offset (s),1.0\n\nTime,Media file path,Subject,Behavior,Status\n"
    "2.000,a.mp4,Kim,run,STOP\n3.000,a.mp4,Kim,run,START\n4.500,a.mp4,Kim,run,STOP\n"
)


def test_boris_exports(save, noted):
    (event,) = results = read_labels(save(AGGREGATED))
    assert facts(results) == [("b.mp4", "run", 5, 7.5)]
    assert event.extra == {"sex": "f", "observation": "day", "modifiers": "fast|far"}
    results, notes = noted(save(OLD_TABULAR))
    assert facts(results) == [("a.mp4", "run", 2, 3.5)] and "row 6" in notes


def test_an_old_boris_export_of_several_files_needs_the_videos_or_the_project(save, tmp_path):
    second = "day\tb.mp4\t8\trun\tSTATE\t7\t7.5\n"
    export = save(OLD_AGGREGATED + "day\ta.mp4\t8\tpeck\tPOINT\t1\t1\n" + second)
    with pytest.raises(LabelError, match="row 2: its times run on over several files"):
        read_labels(export)
    write_clip(tmp_path / "a.mp4", range(150))
    write_clip(tmp_path / "b.mp4", range(50))
    assert facts(read_labels(export))[1] == ("b.mp4", "run", 1, 1.5)
    with pytest.raises(LabelError, match="several files"):
        read_labels(save(OLD_AGGREGATED + second))
    save(boris([]), "study.boris")
    assert facts(read_labels(save(OLD_AGGREGATED + second.replace("\t7", "\t107")))) == [
        ("b.mp4", "run", 7, 7.5)
    ]


def track(*shapes, label="cow", more=""):
    boxes = (
        f'<box frame="{frame}" outside="{outside}" xtl="{frame}" ytl="2" xbr="{frame + 10}" ybr="8">'
        + "".join(f'<attribute name="Behaviour">{name}</attribute>' for name in behaviour)
        + "</box>"
        for frame, outside, *behaviour in shapes
    )
    return f'<track id="4" label="{label}" {more}>{"".join(boxes)}</track>'


def cvat(*tracks, meta="<task/><source>a.mp4</source>"):
    return f"<annotations><meta>{meta}</meta>{''.join(tracks)}</annotations>"


def test_cvat_tracks_come_back_and_change_behaviour(save):
    content = cvat(
        track((2, 0), (4, 0), (6, 1), (9, 0)), track((0, 0, "eat"), (3, 0, "walk"), (5, 1, "walk"))
    )
    results = read_labels(save(content), fps=1)
    assert [fact[1:] for fact in facts(results)] == [
        ("cow", 2, 6),
        ("cow", 9, 10),
        ("eat", 0, 3),
        ("walk", 3, 5),
    ]
    assert (results.events[0].box, results.events[2].extra["object"]) == ((2, 2, 12, 6), "cow")
    assert read_labels(save(zipped("annotations.xml", content)), fps=1) == results
    assert read_labels(save(cvat(track((2, 0), more='source="auto"'))), fps=1).events[0].score == 1


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ('box xtl="0" ytl="10" xbr="40" ybr="20" rotation="90"', (15, -5, 10, 40)),
        ('ellipse cx="20" cy="10" rx="5" ry="2"', (15, 8, 10, 4)),
        ('polygon points="1,2;9,4;5,12"', (1, 2, 8, 10)),
        ('mask left="1" top="2" width="3" height="4"', (1, 2, 3, 4)),
    ],
)
def test_any_cvat_shape_gives_its_upright_box(save, shape, box):
    content = cvat(f'<track label="cow"><{shape} frame="0" outside="0"/></track>')
    assert read_labels(save(content), fps=1).events[0].box == box


def test_a_raw_streams_guessed_rate_is_not_used(save, tmp_path, monkeypatch):
    write_clip(tmp_path / "a.mp4", range(5), format="h264")
    labels, survey = save(cvat(track((2, 0)))), plan.survey_video
    assert facts(read_labels(labels)) == [("a.mp4", "cow", 0.08, 0.12)]
    monkeypatch.setattr(plan, "survey_video", lambda path: replace(survey(path), stated_fps=None))
    with pytest.raises(LabelError, match="gives none"):
        read_labels(labels)


def test_eval_and_clips_take_any_format_and_a_rate(run, save, tmp_path):
    write_clip(tmp_path / "a.mp4")
    labels = save(cvat(track((10, 0), (20, 1))))
    found = save("video,label,start,end,score\na.mp4,cow,2,4,0.9\n", "found.csv")
    assert json.loads(run("eval", labels, found, "--fps", 5, "--json")[1])["mean"]["n_hits"] == 1
    assert "a_00h00m02.0s_cow" in run("clips", labels, "--out", "clips", "--fps", 5)[1]


def test_a_cvat_project_numbers_frames_on_from_task_to_task(save):
    tasks = "".join(f"<task><id>{n}</id><size>100</size><source>{n}.mp4</source></task>" for n in (7, 8))
    content = cvat(track((110, 0), more='task_id="8"'), meta=f"<project><tasks>{tasks}</tasks></project>")
    assert facts(read_labels(save(content), fps=10)) == [("8.mp4", "cow", 1, 1.1)]


def test_frames_are_timed_by_the_video_and_never_by_a_guess(save, tmp_path, noted):
    labels = save(cvat(track((10, 0), (12, 1))))
    with pytest.raises(LabelError, match=r"a\.mp4 is not there.*--videos.*--fps"):
        read_labels(labels)
    with pytest.raises(OptionError, match="--fps 0"):
        read_labels(labels, fps=0)
    write_clip(tmp_path / "a.mp4", [*range(10), *range(10, 60, 5)])
    assert facts(read_labels(labels)) == [("a.mp4", "cow", 0.4, 0.8)]
    results, notes = noted(labels, fps=10)
    assert facts(results) == [("a.mp4", "cow", 1, 1.2)] and "another rate" in notes
    (tmp_path / "a.mp4").write_bytes(b"no video")
    with pytest.raises(LabelError, match=r"a\.mp4 gives none"):
        read_labels(labels)


def test_a_file_that_names_no_video_takes_its_namesake_or_the_only_one(save, tmp_path, noted):
    save("video", "a.mp4")
    results, notes = noted(labels := save(cvat(track((1, 0)), meta=""), "annotations.xml"), fps=1)
    assert results.events[0].video.name == "a.mp4" and "names no video" in notes
    other = save("video", "b.mp4")
    assert read_labels(labels, fps=1).events[0].video.name == "annotations"
    assert read_labels(labels, videos=other, fps=1).events[0].video == other
    assert read_labels(labels.rename(tmp_path / "b.xml"), fps=1).events[0].video == other


RANGE = {
    "id": "r",
    "type": "timelinelabels",
    "value": {"ranges": [{"start": 25, "end": 48}], "timelinelabels": ["run"]},
}


def task(*annotations, url="/data/upload/3/3d3ad63e-a.mp4", **more):
    return {"id": 5, "data": {"clip": url}, "annotations": list(annotations), **more}


def test_label_studio_counts_at_its_own_rate_not_the_videos(save, tmp_path):
    write_clip(tmp_path / "a.mp4", range(5))
    export = save([task({"result": [RANGE]})])
    with pytest.raises(LabelError, match=r"task 5.*labelling configuration.*--fps: 24"):
        read_labels(export)
    assert facts(read_labels(export, fps=24)) == [("a.mp4", "run", 1, 2)]
    hook = {
        "annotation": {"result": [RANGE]},
        "task": task(),
        "project": {"label_config": '<Video name="v"/>'},
    }
    assert facts(read_labels(save(hook))) == [("a.mp4", "run", 1, 2)]


def test_label_studio_tells_guesses_from_checked_work(save, noted):
    guess = {"result": [RANGE | {"score": 0.4}]}
    tasks = [
        task(predictions=[guess], url="s3://bucket/raw.mp4?signed=1"),
        task(predictions=[{"result": [RANGE]}], url="/data/local-files/?d=disk/un%20scored.mp4"),
        task(guess, {"result": [], "was_cancelled": True}, predictions=[12], url="accepted.mp4"),
        task({"result": [], "ground_truth": True}, {"result": [RANGE]}, url="empty.mp4"),
        task(url="waiting.mp4"),
    ]
    results, notes = noted(save(tasks), fps=24)
    assert [(row.video.name, row.label, row.score, row.verdict) for row in results] == [
        ("raw.mp4", "run", 0.4, None),
        ("un scored.mp4", "run", 1, None),
        ("accepted.mp4", "run", 0.4, "yes"),
        ("empty.mp4", "", None, None),
    ]
    assert "1 task that nobody has annotated" in notes


def test_label_studio_choices_label_a_whole_clip_or_describe_a_region(save):
    choice = {"from_name": "speed", "type": "choices", "value": {"choices": ["fast"]}}
    whole, region = read_labels(save([task({"result": [choice, RANGE, choice | {"id": "r"}]})]), fps=24)
    assert (whole.label, whole.start_seconds, region.extra) == ("fast", None, {"speed": "fast"})


def test_label_studio_json_min(save, noted):
    def record(number, updated_at="2026-03-01", **answers):
        about = {"annotator": 1, "annotation_id": updated_at and number, "updated_at": updated_at}
        return {"video": f"/data/upload/1/{number}.mp4", "id": number, **answers, **about}

    box = {"frame": 25, "time": 25 / 24, "enabled": False, "x": 0, "y": 0, "width": 50, "height": 50}
    records = [
        record(1, "2026-03-02", acts=[RANGE["value"]]),
        record(1, acts=[RANGE["value"] | {"timelinelabels": ["older"]}]),
        record(2, box=[{"sequence": [box], "labels": ["cat"]}]),
        record(3),
        record(4, mood="calm"),
        record(5, None),
    ]
    results, notes = noted(save(records), fps=24)
    assert [(row.video.name, row.label, row.start_seconds) for row in results] == [
        ("1.mp4", "run", 1),
        ("2.mp4", "cat", 1),
        ("3.mp4", "", None),
    ]
    assert "mood" in notes and "1 task that nobody has annotated" in notes
    required, notes = noted(save([records[0] | {"mood": "calm"}, records[4]]), fps=24)
    assert [row.label for row in required] == ["run"] and "mood" in notes
    with pytest.raises(LabelError, match="Export it as JSON"):
        read_labels(save(records[3:]))


def test_label_studio_rectangles_need_the_pictures_size(save, tmp_path, noted):
    keyframe = {"frame": 11, "time": 1.1, "enabled": True, "x": 50, "y": 100, "width": 25, "height": -50}
    region = {
        "type": "videorectangle",
        "value": {"sequence": [keyframe], "framesCount": 30, "labels": ["cat"]},
    }
    results, notes = noted(export := save([task({"result": [region]})]))
    assert facts(results) == [("a.mp4", "cat", 1, 3)] and "relative_box" in notes
    assert (results.events[0].box, results.events[0].extra) == (None, {"relative_box": "0.5 0.5 0.25 0.5"})
    write_clip(tmp_path / "a.mp4", range(5))
    assert read_labels(export).events[0].box == (WIDTH_PX / 2, HEIGHT_PX / 2, WIDTH_PX / 4, HEIGHT_PX / 2)


def test_via_project_and_both_exports(save, noted):
    attributes = {
        "1": {"aname": "who", "type": 1},
        "2": {"aname": "Activity", "type": 4, "options": {"0": "walk"}},
    }
    entries = {
        "1_a": {"vid": "1", "z": [1.5, 4], "xy": [], "av": {"1": "Kim", "2": "0"}},
        "1_b": {"vid": "1", "z": [2], "xy": [2, 1, 2, 30, 40], "av": {"2": "hop"}},
        "1_c": {"vid": "1", "z": [5, 6], "xy": [], "av": {}},
    }
    files = {"view": {"1": {"fid_list": [3]}}, "file": {"3": {"fname": "v.mp4"}}}
    results, notes = noted(save({"attribute": attributes, "metadata": entries, **files}))
    assert facts(results) == [("v.mp4", "walk", 1.5, 4), ("v.mp4", "hop", 2, 2)]
    assert (results.events[0].extra, results.events[1].box) == ({"who": "Kim"}, (1, 2, 30, 40))
    assert "1 event without a label" in notes
    full = (
        f"# Exported\n# ATTRIBUTE = {save(attributes).read_text()}\n"
        "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
        '"1_a","[""v.mp4""]",0,"[1.5,4]","[]","{""1"":""Kim"",""2"":""0""}"\n'
        '"1_b","[""v.mp4""]",0,"[2]","[2,1,2,30,40]","{""2"":""hop""}"'
    )
    assert read_labels(save(full)) == results
    segments = (
        "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata\n"
        '"1_a","[""v.mp4""]",1.5,4,"{""act"":""walk""}"\n"1_b","[""v.mp4""]",2,,"{""act"":""hop""}"\n'
        '"1_c","[""v.mp4""]",,,"{""weather"":""wet""}"'
    )
    assert facts(read_labels(save(segments))) == facts(results)


def test_elan_shifts_by_the_origin_and_makes_columns_of_dependent_tiers(save):
    def tier(name, tag, links, value):
        annotation = f"<{tag} {links}><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{tag}>"
        return f'<TIER TIER_ID="{name}"><ANNOTATION>{annotation}</ANNOTATION></TIER>'

    aligned = "ALIGNABLE_ANNOTATION", 'ANNOTATION_ID="{}" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="{}"'
    video = save("video", "my clips/a.mp4")
    content = (
        '<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/a.wav" MIME_TYPE="audio/x-wav"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20clips/a.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="500"/></HEADER>'
        '<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2"/>'
        '<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="3000"/></TIME_ORDER>'
        + tier("hands", aligned[0], aligned[1].format("a1", "t3"), "wave")
        + tier("nod", aligned[0], aligned[1].format("a2", "t2"), "")
        + tier("speed", "REF_ANNOTATION", 'ANNOTATION_ID="a4" ANNOTATION_REF="a3"', "fast")
        + tier("side", "REF_ANNOTATION", 'ANNOTATION_ID="a3" ANNOTATION_REF="a1"', "left")
        + "</ANNOTATION_DOCUMENT>"
    )
    results = read_labels(save(content))
    assert facts(results) == [("a.mp4", "wave", 1.5, 3.5), ("a.mp4", "nod", 1.5, 2.5)]
    assert results.events[0].video == video
    assert results.events[0].extra == {"tier": "hands", "side": "left", "speed": "fast"}


def test_an_actev_reference_covers_its_selected_frames_and_can_be_scored(save):
    activity = {"activity": "sit", "activityID": 1, "localization": {"a.mp4": {"21": 1, "41": 0}}}
    reference = save({"filesProcessed": ["a.mp4"], "activities": [activity]})
    assert facts(read_labels(reference, fps=20)) == [("a.mp4", "sit", 1, 2), ("a.mp4", "", None, None)]
    save({"a.mp4": {"framerate": 10, "selected": {"11": 1, "101": 0}}}, "file-index.json")
    assert facts(read_labels(reference)) == [("a.mp4", "sit", 2, 4), ("a.mp4", "", 1, 10)]
    found = save({"filesProcessed": ["a.mp4"], "activities": [activity | {"presenceConf": 3}]}, "found")
    scores = evaluate(reference, found)
    assert (scores.mean.n_hits, scores.hours * 3600) == (1, pytest.approx(9))


def test_activitynet_ground_truth_is_complete_but_its_test_subset_is_withheld(save):
    video, segment = save("video", "v_abcdefghijk.mp4"), {"label": "ski", "segment": [1, 2.5]}
    database = {
        "abcdefghijk": {"subset": "training", "annotations": [segment]},
        "hidden": {"subset": "testing", "annotations": []},
    }
    truth = read_labels(save({"database": database}))
    assert facts(truth) == [(video.name, "ski", 1, 2.5), (video.name, "", None, None)]
    database["abcdefghijk"]["annotations"].append(segment | {"label": ""})
    assert facts(read_labels(save({"database": database}))) == facts(truth)[:1]
    (found,) = read_labels(save({"results": {"abcdefghijk": [segment | {"score": 0.5}]}}))
    assert (found.video, found.score) == (video, 0.5)


def test_ava_joins_a_persons_seconds_and_tells_scores_from_people(save):
    rows = ["-x,0901", *(f"-x,0{second},0.1,0.2,0.3,0.4,12,0" for second in (902, 903, 905))]
    save('label { name: "stand" label_id: 12 }', "actions.pbtxt")
    assert [fact[1:] for fact in facts(read_labels(save("\n".join(rows))))] == [
        ("stand", 901.5, 903.5),
        ("stand", 904.5, 905.5),
        ("", 900.5, 903.5),
        ("", 904.5, 905.5),
    ]
    assert [row.score for row in read_labels(save("\n".join(row + ".7" for row in rows[1:])))] == [0.7] * 3


def test_deepethogram_frames_that_are_not_labelled_are_not_checked(save):
    content = ",background,dig,eat\n0,0,1,0\n1,0,1,-1\n2,-1,-1,-1\n3,1,0,0\n4,0,1,1\n"
    assert facts(read_labels(save(content, "m_1_labels.csv"), fps=1)) == [
        ("m_1", "dig", 0, 2),
        ("m_1", "dig", 4, 5),
        ("m_1", "eat", 4, 5),
        ("m_1", "", 0, 1),
        ("m_1", "", 3, 5),
    ]
    assert [row.score for row in read_labels(save(content, "m_predictions.csv"), fps=1)] == [1, 1, 1]


def test_mot_and_virat(save):
    rows = "1,7,0,0,5,5,1,2,1\n2,7,3,0,5,5,1,2,1\n5,7,0,0,5,5,1,2,1\n5,8,0,0,5,5,0,2,1\n"
    save("[Sequence]\nname=yard\nframeRate=10\n", "seq/seqinfo.ini")
    save("cat\ndog\n", "seq/gt/labels.txt")
    results = read_labels(save(rows, "seq/gt/gt.txt"))
    assert facts(results) == [("yard", "dog", 0, 0.2), ("yard", "dog", 0.4, 0.5), ("yard", "", 0, 0.5)]
    assert results.events[0].box == (0, 0, 8, 5)
    for separator in (";", "\t", " , "):
        assert read_labels(save(rows.replace(",", separator) + ",,,", "seq/gt/gt.txt")) == results
    assert [row.score for row in read_labels(save("1,7,0,0,5,5,0.5,-1,-1,-1\n"), fps=1)] == [0.5]
    events = save("7 9 2 0 1 0 10 20 5 5 \r\n", "V_1.viratdata.events.txt")
    assert facts(read_labels(events, fps=10)) == [("V_1", "carry", 0, 0.2), ("V_1", "", None, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (boris([(5, "fly")]), "row 1: 'fly' is not in the ethogram"),
        (boris([(5, "peck")], **{"time offset": 9}), "row 1: runs from -4 s"),
        (boris([(500, "peck")]), "row 1: lies at 400 s of b.mp4"),
        (
            boris([(5, "peck")], type="LIVE"),
            "no event that can be used. Left out: 1 observation without a video",
        ),
        (AGGREGATED.replace("87.500", "NA"), "row 2: stop is missing"),
        (cvat(track((1, 0))).replace('xtl="1"', ""), "track 4: .*'xtl' is missing"),
        (cvat(track((1, 0))).replace('ybr="8"', 'ybr="inf"'), "track 4: .*no finite number"),
        ("<annotations><image/></annotations>", "CVAT for video"),
        ('<?xml version="1.0"?><html/>', "neither CVAT nor ELAN"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "XML entities"),
        ("<annotations>" + "<a>" * 101, "nested over 100 deep"),
        ('{"results": ' + "[" * 101 + "]" * 101 + "}", "nested over 100 deep"),
        (
            {"results": {"v": [{"label": "a", "score": 1, "segment": [3, 2]}]}},
            "video v, segment 1: runs from 3 s",
        ),
        ({"images": [], "annotations": []}, "no labels in a known format"),
        (",background,dig\n0,0,1\n2,0,1\n", "row 3: has frame '2', not 1"),
        (",background,dig\n0,0,0.7\n", "row 2: '0.7' is not understood"),
        ("v,0902,0.1,0.2,0.3,0.4,12,0\nv,0903,nan,0.2,0.3,0.4,12,0", "line 2: .*no finite number"),
        ("0 9 2 0 1 1 0 0 0 1\n", "a mapping file"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n", "subtitles that longwatch did not write"),
        (gzip.compress(b"video,label\n", mtime=0)[:-5], "cannot be unpacked"),
        (b"PK\x03\x04 cut off", "cannot be unpacked"),
        (zipped("content.xml", ""), "neither an .xlsx workbook nor a CVAT export"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_faults_get_one_line_with_file_and_place(save, content, message):
    with pytest.raises(LabelError, match=message) as caught:
        read_labels(save(content), fps=25)
    assert "labels.dat" in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("member", [None, "annotations.xml", "xl/workbook.xml"])
def test_the_size_limit_holds_for_what_is_packed(save, monkeypatch, member):
    monkeypatch.setattr(text, "MAX_MEGABYTES", 1)
    large = b" " * 2 * 10**6
    with pytest.raises(LabelError, match="is over 1 MB"):
        read_labels(save(zipped(member, large) if member else gzip.compress(large)))
