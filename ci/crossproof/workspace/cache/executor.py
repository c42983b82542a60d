"""An executor that skips a step whose declared inputs it has seen succeed."""

from crossproof.execute.step import Executor, Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.workspace.cache.headers import discovered_inputs
from crossproof.workspace.cache.memo import Cache, for_log, log_uncached


class CachingExecutor:
    """An executor that wraps another, and runs only what the cache does not have."""

    def __init__(self, inner: Executor, cache: Cache, container_digest: str = "") -> None:
        """`container_digest` says where `inner` runs a step, if not on this machine."""
        self._container_digest = container_digest
        self._inner = inner
        self._cache = cache

    def cancel(self) -> None:
        self._inner.cancel()

    def run(self, step: Step) -> Outcome:
        if not step.label and step.inputs is None:  # It was never meant to be cached.
            return self._inner.run(step)
        label = step.label or for_log(step.argv[0], step.roots)
        if (identity := identity_of(step, label)) is None:
            return self._inner.run(step)
        described = [identity, self._container_digest]
        key = self._cache.key(label, described, step.inputs or (), step.roots)
        if key is None:
            return self._inner.run(step)
        printed = self._cache.restore(key, step.outputs)
        if printed is not None:
            return Outcome(step, Ending.EXITED, 0, printed, cached=True)
        outcome = self._inner.run(step)
        if outcome.ok:
            discovered = discovered_inputs(step) if step.depfile else []
            if discovered is None:
                log_uncached(label, "its source has the date, or names files that go unlisted")
            else:
                printed = step.roots.portable(outcome.output)
                self._cache.save(key, step.outputs, printed, discovered)
        return outcome


def identity_of(step: Step, label: str) -> list[object] | None:
    """JSON for all that a step depends on, except its inputs' content. None if unknown."""
    if step.inputs is None:
        log_uncached(label, "its program or one of its flags may read files that go unlisted")
        return None
    if not all(step.tools.values()):
        log_uncached(label, "it uses a toolchain from outside the store")
        return None
    roots = step.roots
    return [
        roots.portable("\0".join(step.argv)),
        {name: roots.portable(value) for name, value in sorted(step.env.items())},
        [roots.split(str(path)) for path in (step.cwd, *step.outputs)],
        list(step.tools.values()),
        repr(step.limits),
        step.docker_image,
    ]
