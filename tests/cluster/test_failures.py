"""Whatever goes wrong with a cluster is told in one line."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import longwatch
from benchmarks.loopback import Loopback, wait_until
from longwatch.pipeline.upkeep import index_summary


def refusal(process):
    out, err = process.communicate(timeout=120)
    assert (process.wait(), out, err.count("\n")) == (2, "", 1) and err.startswith("error: "), err
    return err


@pytest.fixture
def refused_by(pair, run, tmp_path):
    def refused_by(*arguments):
        status, out, err = run(*arguments, "--cluster", pair.address, "--index", tmp_path / "index")
        assert (status, out, err.count("\n")) == (2, "", 1) and err.startswith("error: "), err
        return err

    return refused_by


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
@pytest.mark.parametrize("planned", [False, True])
@pytest.mark.parametrize("theirs", ["absent", "changed", "disguised"])
def test_a_path_at_which_a_worker_does_not_see_the_video(theirs, planned, pair, refused_by, still, tmp_path):
    name, index = f"{theirs}-{planned}.mp4", tmp_path / "index"
    ours, copy, path = tmp_path / name, pair.processes.folder / name, Path("/proc/self/cwd", name)
    shutil.copy2(still.video, ours)
    if theirs != "absent":
        content = bytearray(ours.read_bytes())
        content[len(content) // (2 if theirs == "disguised" else 4)] ^= 1
        copy.write_bytes(content)
        os.utime(copy, (0, ours.stat().st_mtime + (theirs == "changed") * 5))
    if planned:
        longwatch.scan(path, index=index, shortest_seconds=5)
    before = sum(index_summary(index=index).tier_bytes.values())
    line = refused_by("scan", path)
    assert f"{path}: the worker tcp://127.0.0.1" in line
    assert ("cannot read it" if theirs == "absent" else "another size, time or content") in line
    assert sum(index_summary(index=index).tier_bytes.values()) == before


@pytest.mark.parametrize(
    ("module", "attribute", "other", "said"),
    [
        ("av", "__version__", "'0.1'", "has av 0.1, and this machine has"),
        ("longwatch.runner.sameness", "_own_version", "lambda: '0.0'", "has longwatch 0.0, and this machine"),
    ],
)
def test_a_worker_of_another_version(module, attribute, other, said, pair, refused_by, yard):
    pair.run(f"import {module} as m; m.real, m.{attribute} = m.{attribute}, {other}")
    try:
        assert said in refused_by("scan", yard)
    finally:
        pair.run(f"import {module} as m; m.{attribute} = m.real")


def test_a_worker_without_longwatch(pair, refused_by, yard):
    pair.run("import sys; sys.real, sys.modules['longwatch'] = __import__('longwatch'), None")
    try:
        assert "cannot load longwatch" in refused_by("scan", yard)
    finally:
        pair.run("import sys; sys.modules['longwatch'] = sys.real")


def test_ctrl_c_ends_the_workers_tasks(pair, midway, start, yard, tmp_path):
    def n_executing():
        return sum(pair.client.run(lambda dask_worker: dask_worker.state.executing_count).values())

    stuck = f"pathlib.Path({str(tmp_path)!r}, f'stuck-{{os.getpid()}}').touch()"
    pair.run(midway(f"{stuck}; [(stop_if_asked(), time.sleep(0.01)) for _ in range(100_000)]"))
    process = start(
        "scan",
        yard,
        "--cluster",
        pair.address,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(list(tmp_path.glob("stuck-*"))) == 2)
    assert n_executing() == 2
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60), process.returncode) == (("", ""), 130)
    wait_until(lambda: not n_executing() and not any(pair.client.processing().values()), 30)


def test_a_chunk_that_kills_every_worker(pair, start, yard):
    pair.run(
        "import os, longwatch.pipeline.reading as r\n"
        "r.read_blobs = lambda reader, plan, chunk, real=r.read_blobs, **more: "
        "real(reader, plan, chunk, **more) if chunk.start_seconds else os._exit(9)"
    )
    assert f"{yard}: 2 workers died on one part of it" in refusal(
        start("scan", yard, "--cluster", pair.address)
    )
    assert [worker.wait(10) for worker in pair.workers] == [9, 9]


@pytest.mark.parametrize("command", [["scan"], ["review", "--no-browser"]], ids=["scan", "review"])
def test_an_unreachable_scheduler(command, start, yard):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        line = refusal(start(*command, yard, "--cluster", address))
    assert f"--cluster {address}: no Dask scheduler can be reached" in line


@pytest.mark.parametrize("address", ["", "127.0.0.1", "pigeon://127.0.0.1:1"])
def test_what_is_no_address(address, refused, yard):
    assert "Give the address that `dask scheduler` prints" in refused("scan", yard, "--cluster", address)


def test_a_missing_extra(refused, yard, monkeypatch):
    monkeypatch.setattr("longwatch.runner.find_spec", lambda _: None)
    assert "pip install '.[cluster]'" in refused("scan", yard, "--cluster", "127.0.0.1:1")


def test_a_scheduler_that_dies_midway(midway, start, yard, tmp_path):
    with Loopback(tmp_path) as cluster:
        cluster.add_worker("--preload", midway(f"os.kill({cluster.scheduler.pid}, 9)", n_frames=400))
        process = start("scan", yard, "--cluster", cluster.address)
        lines = [
            line for line in process.communicate(timeout=120)[1].splitlines() if "has no workers" not in line
        ]
        assert process.wait() == 2 and len(lines) == 1 and "the scheduler was lost" in lines[0]
    assert index_summary(index=tmp_path / "index").tier_bytes["tracks"]
    assert longwatch.scan(yard, index=tmp_path / "index") == longwatch.scan(yard)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_over_tls_it_waits_for_a_first_worker_and_says_so(start, run, yard, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-days",
        "1",
        "-subj",
        "/CN=longwatch",
    ]
    subprocess.run([*request, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    files = {"CA_FILE": certificate}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        files |= {f"{role}__CERT": certificate, f"{role}__KEY": key}
    settings = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name, path in files.items()}
    settings["DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION"] = "True"
    with Loopback(tmp_path, "--protocol", "tls", settings=settings) as cluster:
        process = start("scan", yard, "--cluster", cluster.address, env=os.environ | settings)
        assert process.stderr.readline().startswith(f"note: {cluster.address} has no workers. Waiting")
        cluster.add_worker("--protocol", "tls")
        assert process.communicate(timeout=120) == (run("scan", yard)[1], "")
        status, _, err = run("scan", yard, "--cluster", cluster.address)
    assert status == 2 and "TLS" in err and err.count("\n") == 1
