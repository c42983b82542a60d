"""Works out the engine of each target and program."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from crossproof.base.errors import UsageError
from crossproof.build.images import LinkJob
from crossproof.build.own.build_requests import BuildRequest, EquippedRunner, RunnerKey
from crossproof.build.prepare import PreparedProgram
from crossproof.build.units import BuildOutput, engine_for
from crossproof.formats.results import Failure
from crossproof.plan.cases import Pair, PlannedTarget, Program


class LinkJobs:
    """The link job of each pair, or else its failure."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        runners: Mapping[RunnerKey, EquippedRunner | Failure],
        prepared: Mapping[Program, PreparedProgram | Failure],
    ) -> None:
        self._runners, self._prepared = runners, prepared
        self._jobs = {pair: self._job(*pair) for pair in pairs}
        self.ready = [job for job in self._jobs.values() if isinstance(job, LinkJob)]
        self.for_own_builds = [job for job in self._jobs.values() if isinstance(job, BuildRequest)]

    def changed(
        self, pairs: Iterable[Pair], change: Callable[[EquippedRunner], EquippedRunner]
    ) -> "LinkJobs":
        """New jobs for some pairs, whose runners are built in another way."""
        runners = {
            key: runner if isinstance(runner, Failure) else change(runner)
            for key, runner in self._runners.items()
        }
        return LinkJobs(list(pairs), runners, self._prepared)

    def runner_of(self, pair: Pair) -> EquippedRunner:
        runner = self._runners[pair[0], pair[1].runner_name]
        assert isinstance(runner, EquippedRunner), "or it would not have been built"
        return runner

    def link_jobs(
        self, built: Mapping[BuildRequest, BuildOutput | Failure]
    ) -> dict[Pair, LinkJob | Failure]:
        return {
            pair: _link_job(job, built[job]) if isinstance(job, BuildRequest) else job
            for pair, job in self._jobs.items()
        }

    def _job(self, target: PlannedTarget, program: Program) -> LinkJob | Failure | BuildRequest:
        if isinstance(prepared := self._prepared[program], Failure):
            return prepared
        if isinstance(runner := self._runners[target, program.runner_name], Failure):
            return runner
        request = BuildRequest(runner, program, prepared)
        return request if runner.definition.own_build else _link_job(request, BuildOutput())


def _link_job(request: BuildRequest, built: BuildOutput | Failure) -> LinkJob | Failure:
    if isinstance(built, Failure):
        return built
    runner = request.runner
    try:
        engine = engine_for(runner.tools, request.program, request.prepared, built, runner.cxxflags)
    except UsageError as error:
        return Failure.from_error(error)
    return LinkJob(runner.base, engine.overridden_by(runner.last_flags))
