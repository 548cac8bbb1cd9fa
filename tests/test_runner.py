"""How many tasks the pool of threads runs at once."""

import os
import threading

import pytest

from longwatch.runner import Runner
from longwatch.runner.threads import map_with_help


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)


def test_the_odd_task_out_runs_beside_the_others_and_only_once():
    together, begun = threading.Barrier(3), []

    def work(number):
        begun.append(number)
        together.wait(60)
        return number

    with Runner() as runner:
        assert list(runner.map(work, range(3))) == sorted(begun) == [0, 1, 2]


@pytest.mark.parametrize(("jobs", "n_tasks"), [(2, 3), (None, 6)], ids=["as asked", "far from the end"])
def test_otherwise_no_more_run_than_there_are_jobs(jobs, n_tasks):
    together = threading.Barrier(3)
    with Runner(jobs) as runner, pytest.raises(threading.BrokenBarrierError):
        list(runner.map(lambda _: together.wait(0.2), range(n_tasks)))


def test_an_idle_thread_takes_parts_of_a_task():
    together = threading.Barrier(2)

    def work(number):
        if number in (0, 9):
            together.wait(60)
        return number

    with Runner(2) as runner:
        assert list(runner.map(lambda _: list(map_with_help(work, range(30))), [0])) == [list(range(30))]


def test_parts_stay_on_their_thread_where_none_is_idle():
    def threads(_):
        return set(map_with_help(lambda _: threading.get_ident(), range(30))) - {threading.get_ident()}

    with Runner(1) as runner:
        assert not threads(0) and not any(runner.map(threads, range(3)))
