"""Works out the engine of each target and program, as the programs are prepared."""

from collections.abc import Iterable, Mapping, Sequence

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
        self, pairs: Sequence[Pair], runners: Mapping[RunnerKey, EquippedRunner | Failure]
    ) -> None:
        self._pairs = pairs
        self._runners = runners
        self._prepared: dict[Program, PreparedProgram | Failure] = {}
        self._jobs: dict[Pair, LinkJob | Failure | BuildRequest] = {}
        """A BuildRequest still waits for its runner's own build."""

    def add(self, prepared: Mapping[Program, PreparedProgram | Failure]) -> list[LinkJob]:
        """Returns the jobs that this makes known, and whose engines can be compiled at once."""
        new = {
            (target, program): self._job(target, program, prepared[program])
            for target, program in self._pairs
            if program in prepared and (target, program) not in self._jobs
        }
        self._prepared |= prepared
        self._jobs |= new
        return [each for each in new.values() if isinstance(each, LinkJob)]

    def hosted(self, failed: Iterable[Pair]) -> "LinkJobs":
        """New jobs for those that were built as on bare metal, and need not have been."""
        strict = {
            key: runner
            for key, runner in self._runners.items()
            if isinstance(runner, EquippedRunner) and runner.cxxflags
        }
        pairs = [(target, each) for target, each in failed if (target, each.runner_name) in strict]
        jobs = LinkJobs(pairs, {key: runner.hosted() for key, runner in strict.items()})
        jobs.add(self._prepared)
        return jobs

    @property
    def for_own_builds(self) -> list[BuildRequest]:
        return [job for pair in self._pairs if isinstance(job := self._jobs[pair], BuildRequest)]

    def link_jobs(
        self, built: Mapping[BuildRequest, BuildOutput | Failure]
    ) -> dict[Pair, LinkJob | Failure]:
        link_jobs = {}
        for pair in self._pairs:
            job = self._jobs[pair]
            link_jobs[pair] = _link_job(job, built[job]) if isinstance(job, BuildRequest) else job
        return link_jobs

    def _job(
        self, target: PlannedTarget, program: Program, prepared: PreparedProgram | Failure
    ) -> LinkJob | Failure | BuildRequest:
        if isinstance(prepared, Failure):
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
    return LinkJob(runner.base, engine)
