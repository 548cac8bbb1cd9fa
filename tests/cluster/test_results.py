"""A cluster gives exactly what one machine gives."""

import itertools
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import psutil
import pytest

import longwatch
from benchmarks.loopback import wait_until
from longwatch.people.networks import Facts, Network
from longwatch.runner import cluster
from longwatch.video.decode import FrameReader
from longwatch.video.plan import plan_video
from longwatch.video.pool import ReaderPool, stretch_of
from tests.people.conftest import ColourSession

TESTS = Path(__file__).parents[1]


@pytest.fixture
def remotely(pair, tmp_path, monkeypatch):
    """Call a function on the cluster with an empty index, while this process may not open a video."""
    numbers = itertools.count()

    def remotely(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr("av.open", lambda *_, **__: pytest.fail("The coordinator opened a video."))
            index = tmp_path / f"index-{next(numbers)}"
            return function(*arguments, index=index, cluster=pair.address, **options)

    return remotely


def saved(model, path):
    longwatch.save_model(model, path)
    return path.read_bytes()


@pytest.mark.parametrize("killed", [False, True], ids=["sound", "killed"])
@pytest.mark.parametrize("command", ["scan", "train", "detect"])
def test_results_are_exactly_the_local_ones(
    command, killed, pair, remotely, midway, yard, taught, watched, model, tmp_path
):
    if killed:
        first_dies = f"with contextlib.suppress(OSError): os.mkdir({str(tmp_path / 'died')!r}); os._exit(9)"
        pair.run(midway(first_dies, draft=command == "scan"))
    if command == "scan":
        found = remotely(longwatch.scan, yard)
        assert found == longwatch.scan(yard) and len(found) > 12
    elif command == "train":
        again = remotely(longwatch.train, taught.labels)
        assert saved(again, tmp_path / "theirs.model") == saved(model, tmp_path / "ours.model")
    else:
        found = remotely(longwatch.detect, model, watched.video, min_score=0)
        assert found == longwatch.detect(model, watched.video, min_score=0) and len(found) >= 6
    if killed:
        wait_until(lambda: any(worker.poll() == 9 for worker in pair.workers), 10)


def test_voting_is_left_to_the_workers(pair, model, watched, monkeypatch):
    expected = longwatch.detect(model, watched.video), longwatch.classify(model, watched.video)
    monkeypatch.setattr("longwatch.events.cloud.Projection.cloud", lambda *_: pytest.fail("It voted here."))
    assert expected == tuple(
        command(model, watched.video, cluster=pair.address)
        for command in (longwatch.detect, longwatch.classify)
    )


def test_find(remotely, watched):
    found = remotely(longwatch.find, watched.video, watched.events[0])
    assert found == longwatch.find(watched.video, watched.events[0]) and len(found)


def test_people_with_a_network_that_only_the_coordinator_has(remotely, backbone, make_crowd):
    video, model = make_crowd(2).video, TESTS / "released" / "format-1-groups.model"
    options = {"people": longwatch.People(boxes=video.parent, backbone=backbone), "min_score": 0}
    found = remotely(longwatch.detect, model, video, **options)
    assert found == longwatch.detect(model, video, **options) and len(found)


def test_objects(pair, remotely, watched, monkeypatch):
    detector = Network("colours", Facts("colours", ["person", "car"], False), ColourSession())
    monkeypatch.setattr(import_module("longwatch.pipeline.scan"), "load_network", lambda *_, **__: detector)
    pair.run(f"import sys; sys.path.append({str(TESTS.parent)!r})")
    found = remotely(longwatch.scan, watched.video, only="person")
    assert not detector.session.n_runs
    assert found == longwatch.scan(watched.video, only="person") and len(found)
    n_left_out = len(longwatch.scan(watched.video)) - len(found)
    assert found.account[0].notes[-1].startswith(f"--only left out {n_left_out} event")


def test_unreadable_videos_get_the_usual_account(pair, yard, tmp_path):
    damaged = bytearray(yard.read_bytes())
    damaged[len(damaged) // 2 : len(damaged) // 2 + 3000] = bytes(3000)
    (tmp_path / "damaged.mp4").write_bytes(damaged)
    (tmp_path / "text.mp4").write_text("no video")
    paths = [tmp_path / name for name in ("damaged.mp4", "text.mp4", "absent.mp4")]
    found = longwatch.scan(paths, index=tmp_path / "theirs", cluster=pair.address)
    assert found == longwatch.scan(paths, index=tmp_path / "ours")
    assert not any(reading.complete for reading in found.account) and len(found)


def test_a_file_that_is_being_written_is_read_by_the_coordinator(pair, still, tmp_path, monkeypatch):
    video, marks_of = shutil.copy(still.video, tmp_path), cluster.marks_of

    def look_and_grow(path):
        marks = marks_of(path)
        with path.open("ab") as file:
            file.write(b"\0\0\0\x08free")
        return marks

    monkeypatch.setattr(cluster, "marks_of", look_and_grow)
    assert longwatch.scan(video, index=tmp_path, cluster=pair.address).complete


def test_a_worker_opens_a_video_once_and_lets_it_go(pair, remotely, yard):
    def holders():
        return [
            one for one in pair.workers if str(yard) in {f.path for f in psutil.Process(one.pid).open_files()}
        ]

    pair.run(
        "import longwatch.video.seek as s, longwatch.runner.worker as w\n"
        "w._PATIENCE_SECONDS, s.opened, real = 2, [], s.open_video\n"
        "s.open_video = lambda path, **more: s.opened.append(path) or real(path, **more)"
    )
    remotely(longwatch.scan, yard)
    n_opened = pair.client.run(eval, "len(__import__('sys').modules['longwatch.video.seek'].opened)")
    assert max(n_opened.values()) <= 1
    wait_until(lambda: not holders())


def test_every_thread_of_a_worker_that_joins_midway_is_fed(pair, yard):
    n_busy = "__import__('time').sleep(0.2) or __import__('distributed').get_worker().state.executing_count"
    with cluster.ClusterRunner(1, pair.address) as runner:
        counts = runner.map(lambda _: runner.call(partial(eval, n_busy, {}), yard), range(1000))
        assert next(counts) == 1
        late = pair.processes.add_worker("--nthreads", "24")
        try:
            assert 24 in counts
        finally:
            late.kill()


def test_a_stretch_is_as_small_in_a_long_video_and_reads_as_the_whole_plan_does(yard):
    plan, pool = plan_video(yard, chunk_seconds=1), ReaderPool(10)
    middle = plan.chunks[len(plan.chunks) // 2]
    longer = replace(plan, chunks=plan.chunks + plan.chunks[-1:] * 30_000)
    sizes = [len(pickle.dumps(stretch_of(yard, "", one, middle))) for one in (plan, longer)]
    assert sizes[0] == sizes[1] < len(pickle.dumps(plan)) / 2
    with FrameReader(yard, plan) as whole:
        for chunk in (middle, plan.chunks[-1], plan.chunks[0], plan.chunks[-3]):
            span = max(chunk.start_seconds - 1, 0), chunk.end_seconds + 1
            roving = pool.reader(stretch_of(yard, "", plan, chunk), draft=False)
            ours, theirs = (
                [(f.step, f.luma.tobytes()) for f in one.frames(*span)] for one in (whole, roving)
            )
            assert ours == theirs and len(ours) > 10
    pool.close()


def test_dask_is_not_loaded_without_a_cluster(still):
    program = "import sys, longwatch; longwatch.scan(sys.argv[1]); sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, still.video], check=True)
