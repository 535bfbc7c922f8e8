import os
import signal
import time
from functools import partial

import pytest

from siftline import workers
from siftline.workers import in_parallel, keep_workers, send_recipe


def tagging(tag):
    def work(task):
        time.sleep(0.002)
        if task == "bad":
            raise ValueError(task)
        return [(tag, task, os.getpid())]

    return work


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setenv("SIFTLINE_WORKERS", "2")
    monkeypatch.setattr(workers._thread, "_count", lambda: 0)  # The test runner may have a thread.
    monkeypatch.setattr(workers, "_standby", workers._Standby())
    yield
    for worker in workers._standby.workers:
        worker.stop()


def run(tag):
    """The other process that took part."""
    results = list(in_parallel(tagging(tag), range(40), send_recipe(partial(tagging, tag))))
    assert [result[:2] for result in results] == [(tag, task) for task in range(40)]
    (pid,) = {result[2] for result in results} - {os.getpid()}
    return pid


def test_a_failure_comes_in_its_turn():
    for at in range(10, 16):
        seen = []
        with pytest.raises(ValueError, match="bad"):
            seen.extend(task for _, task, _ in in_parallel(tagging(""), [*range(at), "bad", *range(9)]))
        assert seen == list(range(at))


def test_a_long_lived_process_gives_new_work_to_the_same_worker_until_it_dies():
    assert run("a") != run("b")
    keep_workers()
    pid = run("c")
    assert run("d") == pid
    os.kill(pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert run("e") != pid
