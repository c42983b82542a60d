"""The threads that do a run's work, each of which mostly waits for one child process."""

import itertools
import queue
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

R = TypeVar("R")

_NAME = "crossproof-worker"


class _Waiting(NamedTuple):
    low_priority: bool
    order: int
    future: Future[Any]
    work: Callable[[], Any]


class Workers:
    """A thread pool with two priorities. Only the main thread hands it work."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._threads = ThreadPoolExecutor(count, _NAME)
        self._waiting: queue.PriorityQueue[_Waiting] = queue.PriorityQueue()
        self._order = itertools.count()

    def submit(self, work: Callable[[], R], *, low_priority: bool = False) -> Future[R]:
        """`low_priority` work starts only when no other is waiting."""
        assert not threading.current_thread().name.startswith(_NAME), "it could wait for itself"
        future: Future[R] = Future()
        self._waiting.put(_Waiting(low_priority, next(self._order), future, work))
        self._threads.submit(self._do_next)
        return future

    def _do_next(self) -> None:
        """Called once for each piece of work, and does whichever is then the most urgent."""
        _, _, future, work = self._waiting.get_nowait()
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


def as_completed(futures: Collection[Future[R]]) -> Iterator[Future[R]]:
    """Wakes now and then: a signal that another thread took is handled only once this one runs."""
    done: queue.SimpleQueue[Future[R]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    left = len(futures)
    while left:
        try:
            finished = done.get(timeout=0.2)
        except queue.Empty:
            continue
        left -= 1
        yield finished


def abandon(futures: Collection[Future[Any]]) -> None:
    """Drop the work that has not started, and wait for the rest."""
    for _ in as_completed([future for future in futures if not future.cancel()]):
        pass
