"""The one policy for trying a network request again."""

from collections.abc import Callable
from typing import TypeVar

from crossproof.base.errors import EnvironmentFailure

T = TypeVar("T")

NETWORK_REMEDY = "Check the network and the proxy settings, and try again."
FIRST_WAIT_SECONDS = 0.5


class Interrupted(Exception):
    """A failure that another try may not meet. Its text is a phrase that holds no secret."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        """`wait` is the seconds that the server asked for."""
        super().__init__(reason)
        self.wait = wait


def retrying(
    subject: str,
    attempt: Callable[[], T],
    pause: Callable[[float], None],
    announce: Callable[[str], None] = lambda _: None,
    tries: int = 4,
) -> T:
    """Call `attempt` until it is not Interrupted. `subject` begins the error if it always is."""
    import tenacity  # Slow to import, and most runs fetch nothing.

    backoff = tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS)

    def trouble(state: tenacity.RetryCallState) -> Interrupted:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, Interrupted)
        return error

    policy = tenacity.Retrying(
        sleep=pause,
        retry=tenacity.retry_if_exception_type(Interrupted),
        stop=tenacity.stop_after_attempt(tries),
        wait=lambda state: max(backoff(state), trouble(state).wait),
        before_sleep=lambda state: announce(
            f"{trouble(state)}. Trying again in {state.upcoming_sleep:g} s"
        ),
        reraise=True,
    )
    try:
        return policy(attempt)
    except Interrupted as error:
        raise EnvironmentFailure(f"{subject}: {error} ({tries} tries).", NETWORK_REMEDY) from None
