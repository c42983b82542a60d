"""Puts off a library's import of a module that it seldom uses."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


class _Deferred(ModuleType):
    # importlib's LazyLoader will not do: an `import` statement is enough to make it load.
    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__") and attribute != "__path__":  # Submodules need that.
            raise AttributeError(attribute)
        _remove(self)
        return getattr(importlib.import_module(self.__name__), attribute)


@contextmanager
def deferring(name: str) -> Iterator[None]:
    """Code that imports `name` in the block gets a proxy, which imports it at first use."""
    proxy = _Deferred(name)
    sys.modules.setdefault(name, proxy)
    try:
        yield
    finally:
        _remove(proxy)


def _remove(proxy: _Deferred) -> None:
    if sys.modules.get(proxy.__name__) is proxy:
        del sys.modules[proxy.__name__]
