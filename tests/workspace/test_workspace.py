import signal
import threading
import time
from concurrent import futures
from functools import partial

import pytest

from crossproof.base.progress import Progress
from crossproof.execute.step import Step
from crossproof.execute.supervisor import Cancelled
from crossproof.workspace.workspace import new_workspace


def wait_in_each(workspace, work, _):
    workspace.each("", lambda _: work(), [0])


def wait_after_background(workspace, work, started):
    with workspace.in_background() as background:
        background(work)
        started.wait()


def wait_after_beside(workspace, work, started):
    with workspace.beside(work):
        started.wait()


@pytest.mark.parametrize("wait", [wait_in_each, wait_after_background, wait_after_beside])
def test_a_signal_that_a_worker_thread_takes_still_ends_the_children(tmp_path, wait):
    workspace, cancelled, started = new_workspace(tmp_path, 1, Progress()), [], threading.Event()

    def work():
        started.set()
        time.sleep(0.1)  # Until the main thread is waiting.
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        try:
            workspace.executor.run(Step(["sleep", "20"], tmp_path))
        except Cancelled:
            cancelled.append(True)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            wait(workspace, work, started)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert cancelled


def test_background_work_gives_way_and_what_is_left_stays_undone(tmp_path):
    workspace, done = new_workspace(tmp_path, 1, Progress()), []
    started, go_on = threading.Event(), threading.Event()

    def first():
        started.set()
        go_on.wait()
        done.append("first")

    with workspace.in_background() as background:
        background(first)
        started.wait()
        background(lambda: done.append("late") or time.sleep(0.5))
        background(lambda: done.append("left"))
        needed = [workspace.workers.submit(partial(done.append, it)) for it in ("needed", "too")]
        go_on.set()
        futures.wait(needed)
    assert done in (["first", "needed", "too"], ["first", "needed", "too", "late"])


def test_no_more_than_the_jobs_run_at_once_whoever_asks(tmp_path):
    workspace, running, most = new_workspace(tmp_path, 3, Progress()), set(), []
    all_three = threading.Barrier(3, timeout=60)

    def work(number):
        running.add(number)
        if number < 3:
            all_three.wait()
        time.sleep(0.02)
        most.append(len(running))
        running.remove(number)

    with workspace.in_background() as background:
        background(partial(work, 0))
        workspace.each("", work, [1, 2])
        for number in range(10, 20):
            background(partial(work, number))
        workspace.each("", work, range(20, 30))
    assert max(most) == 3
