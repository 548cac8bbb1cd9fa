"""What differs on other systems and accounts, as far as it can be made to happen on this one."""

import io
import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

import longwatch
from longwatch import files
from longwatch.labels import paths
from longwatch.pipeline.clipnames import clip_stem
from longwatch.pipeline.likes import parse_like
from longwatch.report import document

WINDOWS = SimpleNamespace(path=ntpath, sep="\\")


@pytest.fixture
def held_open(monkeypatch):
    """Windows' refusal to replace a file, for so many tries."""

    def hold(n_tries):
        tries, replace = iter(range(n_tries)), Path.replace

        def refuse(scratch, target):
            if next(tries, None) is not None:
                raise PermissionError(13, "Access is denied")
            return replace(scratch, target)

        monkeypatch.setattr(Path, "replace", refuse)
        monkeypatch.setattr(files, "_RETRY_DELAYS_SECONDS", (0, 0))

    return hold


def test_a_file_that_is_open_for_a_moment_is_replaced(held_open, tmp_path):
    held_open(2)
    with files.atomic_path(tmp_path / "found.csv") as scratch:
        scratch.write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_file_that_stays_open_is_named_and_kept(held_open, tmp_path):
    held_open(3)
    (target := tmp_path / "found.csv").write_text("old")
    with pytest.raises(longwatch.OutputError, match="Close it"), files.atomic_path(target) as scratch:
        scratch.write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_path_with_no_folder_above_it_is_refused(tmp_path):
    with pytest.raises(longwatch.OutputError):
        files.check_writable(Path(tmp_path.anchor))


def test_a_video_on_another_drive_is_named_in_full(monkeypatch):
    monkeypatch.setattr(paths, "os", WINDOWS)
    monkeypatch.setattr(paths, "Path", PureWindowsPath)
    video = PureWindowsPath(r"D:\yard\a.mp4")
    assert paths.relative_name(video, PureWindowsPath(r"C:\out")) == "D:/yard/a.mp4"
    assert paths.relative_name(video, PureWindowsPath(r"D:\out")) == "../yard/a.mp4"


def test_a_report_hides_the_senders_folders_on_each_drive(monkeypatch):
    monkeypatch.setattr(document, "os", WINDOWS)
    videos = map(PureWindowsPath, (r"C:\kim\a\1.mp4", r"C:\kim\b\2.mp4", r"\\nas\cams\yard\3.mp4"))
    assert document._shared_folders(videos) == ["C:\\kim\\", "\\\\nas\\cams\\yard\\"]


def test_an_example_may_have_a_drive_letter():
    like = parse_like(r"C:\my-videos\a.mp4@12:03-12:07@1,2,3,4")
    assert (str(like.video), like.start_seconds, like.box) == (r"C:\my-videos\a.mp4", 723, (1, 2, 3, 4))


@pytest.mark.parametrize("name", ["NUL", 'a:b<c>"d|e?f*g\\h', "trailing. "])
def test_a_clips_name_is_allowed_on_windows(name):
    stem = clip_stem(f"{name}.mp4", longwatch.Event(video=Path(f"{name}.mp4"), label=name))
    assert not set(stem) & set('<>:"/\\|?* ') and stem.partition(".")[0] != "NUL"


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("convert labels.csv", "転倒".encode()),
        ("eval labels.csv labels.csv", b"??"),
        ("index --index 転倒", b"??"),
        ("--help", b"Usage"),
    ],
)
def test_output_needs_no_utf8_locale(run, monkeypatch, command, printed):
    Path("labels.csv").write_text("video,label,start,end\na.mp4,転倒,1,2\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "ascii", newline="\r\n"))
    assert run(*command.split())[0] == 0
    pipe.flush()
    assert printed in pipe.buffer.getvalue()


def test_a_video_is_found_whose_name_the_locale_cannot_spell(tmp_path):
    (tmp_path / "café.mp4").touch()
    (tmp_path / "labels.csv").write_text("video,label\ncafé.mp4,fall\n", "utf-8")
    check = "import longwatch; assert longwatch.read_labels('labels.csv').events[0].video.is_file()"
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", check], cwd=tmp_path, env=os.environ | ascii_only, check=True)
