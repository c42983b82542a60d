import signal
import threading
import time

import pytest

from crossproof.cli.interrupts import Signalled, signals_as_interrupts


class SignalledOnceHeld:
    """A lock whose holder gets a signal at the worst moment."""

    def __init__(self, number):
        self.number, self.lock = number, threading.Lock()
        self.acquire, self.release = self.lock.acquire, self.lock.release

    def __enter__(self):
        self.acquire()
        signal.raise_signal(self.number)

    def __exit__(self, *_):
        self.release()


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def number(request):
    """As a shell leaves it, even if the tests run in the background."""
    before = signal.signal(request.param, signal.SIG_DFL)
    yield request.param
    signal.signal(request.param, before)


def test_a_signal_interrupts_and_leaves_no_future_locked(number):
    held = SignalledOnceHeld(number)
    with pytest.raises(Signalled) as caught, signals_as_interrupts():
        with threading.Condition(held):
            pass
        time.sleep(30)
    assert (caught.value.number, held.lock.locked()) == (number, False)
    assert signal.getsignal(number) is signal.SIG_DFL


def test_an_ignored_signal_stays_ignored(number):
    signal.signal(number, signal.SIG_IGN)
    with signals_as_interrupts():
        assert signal.getsignal(number) is signal.SIG_IGN
