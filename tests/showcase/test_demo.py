import sys

import cv2
import pytest

import longwatch
from longwatch.cli import main


def test_the_demo_finds_its_events_says_that_it_is_rendered_and_leaves_its_files(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(sys, "argv", ["longwatch", "demo", str(tmp_path)])
    with pytest.raises(SystemExit) as stopped:
        main()
    out, err = capsys.readouterr()
    assert stopped.value.code == 0
    assert "rendered" in err and "rendered" in (tmp_path / "README.txt").read_text()
    scores = longwatch.evaluate(tmp_path / "watch.csv", tmp_path / "found.csv").mean
    assert scores.spacetime_ap[0.125] > 0.7
    assert len(out.splitlines()) == 1 + scores.n_found
    assert cv2.imread(tmp_path / "found.png").std() > 10
    assert f"Found {scores.n_hits} of {scores.n_truths} events" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    assert (tmp_path / "found.mp4").stat().st_size
    assert len(longwatch.load_model(tmp_path / "demo.model").labels) > 2


def test_the_demo_refuses_a_folder_that_holds_other_files(tmp_path):
    (tmp_path / "README.txt").write_text("My notes")
    with pytest.raises(longwatch.OutputError, match="other files"):
        longwatch.demo(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My notes"]
