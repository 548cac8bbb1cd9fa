import json
import shutil
import sys

import pytest

import longwatch
from longwatch.live.command import Command

SCRIPT = "import json, sys; print(json.dumps(sys.argv[2:]), file=open(sys.argv[1], 'a'))"


def ran(video, log, *words):
    with longwatch.watch(video, run=[sys.executable, "-c", SCRIPT, log, *words]) as watch:
        told = list(watch)
    return told, [json.loads(line) for line in log.read_text().splitlines()]


def test_values_arrive_as_they_are(passes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video = shutil.copy(passes, tmp_path / "$(touch made); it's {label} & `x`.mp4")
    told, calls = ran(video, tmp_path / "log", "{video}", "at {start}", "{zone}", '{"a": 1}', "{json}")
    assert calls == [
        [str(video), f"at {one.start_seconds}", "", '{"a": 1}', json.dumps(one.to_dict())] for one in told
    ]
    assert len(calls) == 3 and not (tmp_path / "made").exists()


def test_without_names_the_columns_follow(passes, tmp_path):
    (first, *_), (call, *_) = ran(passes, tmp_path / "log")
    assert call == list(map(str, (passes, "motion", first.start_seconds, first.end_seconds, 1.0, *first.box)))


def test_a_failing_command_is_reported_and_stops_nothing(passes):
    notes = []
    with longwatch.watch(passes, run=[sys.executable, "-c", "exit(3)"], on_note=notes.append) as watch:
        assert len(list(watch)) == 3
    assert sum("failed with status 3" in note for note in notes) == 3


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "not a program"),
        ("no-such-program {label}", "not a program"),
        ("{label}", "not a program"),
        ("PYTHON {lable}", "{lable} is not known"),
        ("PYTHON 'open", "not closed"),
        ("PYTHON {label} >> log", "no shell"),
        ("PYTHON sh -c 'echo {label}'", "would let a shell read"),
        ("PYTHON /bin/bash -lc 'echo {video}'", "would let a shell read"),
    ],
)
def test_a_command_that_cannot_work_safely_is_refused(command, cause):
    with pytest.raises(longwatch.OptionError, match=cause):
        Command(command.replace("PYTHON", f'"{sys.executable}"'), print)
