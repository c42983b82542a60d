"""Work that several threads may ask for, and that only the first of them does."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Once(Generic[Key, Value]):
    def __init__(self, work: Callable[[Key], Value]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._results: dict[Key, Future[Value]] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._results

    def __getitem__(self, key: Key) -> Value:
        return self.begin(key).result()

    def begin(self, key: Key) -> Future[Value]:
        """Do the work, unless another thread is at it. An error is kept for whoever asks."""
        mine: Future[Value] = Future()
        with self._lock:
            result = self._results.setdefault(key, mine)
        if result is mine:
            try:
                mine.set_result(self._work(key))
            except BaseException as error:
                mine.set_exception(error)
        return result
