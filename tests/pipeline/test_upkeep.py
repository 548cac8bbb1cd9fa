import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from longwatch import OutputError
from longwatch.cli.index import index as command
from longwatch.index.database import Database
from longwatch.index.store import Store
from longwatch.pipeline.upkeep import index_summary, prune_index

ROWS = os.urandom(100_000)


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def add(tmp_path, index):
    """Index a file whose chunks, of 20 s each, have these fingerprints. They serve as keys too."""

    def add(name, *fingerprints, rows=ROWS):
        (video := tmp_path / name).parent.mkdir(exist_ok=True)
        video.write_text(name)
        plan = {
            "duration_seconds": 20 * len(fingerprints),
            "chunks": [{"fingerprint": f} for f in fingerprints],
        }
        with Store(index) as store:
            store.save_plan(video, "stamp", json.dumps(plan))
            for fingerprint in fingerprints:
                store.save_chunk(fingerprint, "tracks", fingerprint, rows, whole=True)
        return video

    return add


def kept(index, keys):
    with Store(index) as store:
        return "".join(key for key in keys if store.has_whole(key) and store.rows(key) == ROWS)


def run(index, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, [*map(str, arguments), "--index", str(index)], catch_exceptions=False)


def test_the_summary_counts_by_folder_and_tier(add, index, tmp_path):
    add("yard/1.mp4", "a", "b").unlink()
    add("yard/2.mp4", "c").write_text("grown since")
    add("door/1.mp4", "d")
    summary = json.loads(run(index, "--json").stdout)
    assert [summary[key] for key in ("n_videos", "duration_seconds", "n_missing", "n_changed")] == [
        3,
        80,
        1,
        1,
    ]
    assert 400_000 < summary["tier_bytes"]["tracks"] < summary["size_bytes"] < 500_000
    assert [(folder["folder"], folder["size_bytes"] // 100_000) for folder in summary["folders"]] == [
        (str(tmp_path / "yard"), 3),
        (str(tmp_path / "door"), 1),
    ]
    assert "2 missing or changed videos" in run(index).stdout
    assert "Videos: 1," in run(index, tmp_path / "door").stdout


def test_pruning_keeps_what_a_moved_or_grown_video_still_holds_and_shrinks_the_file(add, index):
    add("gone.mp4", "a", "b").unlink()
    add("changed.mp4", "c").write_text("something else")
    add("moved.mp4", "d").unlink()
    add("new/moved.mp4", "d")
    add("grown.mp4", "e", "f")
    add("grown.mp4", "e", "g")
    before_bytes = index_summary(index=index).size_bytes
    pruned = prune_index(index=index)
    assert (pruned.n_videos, kept(index, "abcdefg")) == (3, "deg")
    assert before_bytes - index_summary(index=index).size_bytes == pruned.freed_bytes > 390_000


def test_a_path_limits_pruning_however_it_is_spelt(add, index, tmp_path):
    add("cam/1.mp4", "a")
    add("cam2/1.mp4", "b").unlink()
    add("cam2/../cam/2.mp4", "c")
    video = add("3.mp4", "d")
    assert run(index, "--prune", tmp_path / "cam").stderr.startswith("Forgot 0 videos")
    assert run(index, "--clear", tmp_path / "cam").stderr.startswith("Forgot 2 videos")
    assert kept(index, "abcd") == "bd"
    assert prune_index(video, clear=True, index=index).n_videos == 1
    assert video.exists() and kept(index, "abcd") == "b"


def test_age_counts_from_the_last_use_which_costs_one_write_a_run(add, index, monkeypatch):
    videos = [add(f"{key}.mp4", key) for key in "abcd"]
    later = time.time() + 10 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    writes, write = [], Database.write
    monkeypatch.setattr(Database, "write", lambda *arguments: writes.append(write(*arguments)))
    for _ in range(2):
        with Store(index) as store:
            assert all(store.plan(video, "stamp") for video in videos[1:])
    assert len(writes) == 1
    videos[1].unlink()
    run(index, "--older-than", 11)
    assert kept(index, "abcd") == "abcd"
    run(index, "--older-than", 9)
    assert kept(index, "abcd") == "bcd"


def test_pruning_fits_in_the_space_that_is_free(add, index, monkeypatch):
    add("gone.mp4", *map(str, range(100))).unlink()
    add("kept.mp4", *map(str, range(100, 200)), "a")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2e6))
    logs_bytes = []

    def measure(*_):
        logs_bytes.extend(log.stat().st_size for log in index.glob("*-wal"))

    assert prune_index(index=index, progress=measure).freed_bytes > 9.9e6
    assert max(logs_bytes) < 2e6 and kept(index, "a") == "a"


def test_an_idle_hour_costs_next_to_nothing(add, index):
    add("idle.mp4", *map(str, range(1800)), rows=b"")
    assert index_summary(index=index).size_bytes / 10 < 30_000


def test_a_partial_reading_never_replaces_a_whole_one(add, index):
    add("a.mp4", "a")
    with Store(index) as store:
        store.save_chunk("a", "tracks", "a", b"part", whole=False)
        store.save_chunk("b", "tracks", "b", b"part", whole=False)
        assert [store.known_sound(fingerprint) for fingerprint in "abc"] == [True, False, False]
        store.save_chunk("b", "tracks", "b", ROWS, whole=True)
    assert kept(index, "ab") == "ab"


def test_rows_come_back_the_same_whether_compressed_or_not(index):
    rows = bytes(range(4)) * 25_000
    with Store(index) as store:
        store.save_chunk("a", "points", "a", rows, whole=True)
        store.save_chunk("b", "sketches", "b", rows, whole=True, compressed=False)
        assert store.rows("a") == store.rows("b") == rows
    sizes = index_summary(index=index).tier_bytes
    assert 3 * sizes["points"] < len(rows) <= sizes["sketches"]


def test_no_index_is_an_empty_one_and_is_not_created(index):
    assert "Videos: 0," in run(index).stdout
    assert [run(index, option).exit_code for option in ("--prune", "--clear")] == [0, 0]
    assert not index.exists()


def test_a_damaged_index_names_its_remedy_which_spares_other_files(add, index):
    add("a.mp4", "a")
    (database,) = index.glob("*.sqlite")
    database.write_bytes(b"not a database " * 500)
    with closing(sqlite3.connect(index / "index-mine.sqlite")) as other:
        other.execute("CREATE TABLE notes (text)")
    with pytest.raises(OutputError, match="longwatch index --clear"):
        index_summary(index=index)
    assert run(index, "--clear").exit_code == 0
    assert [path.name for path in index.glob("*.sqlite")] == ["index-mine.sqlite"]
    add("a.mp4", "a")
    assert kept(index, "a") == "a"
