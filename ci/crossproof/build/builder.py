"""Builds every image that a plan's cases and their references need."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial

from crossproof.build.first_errors import NEEDS_EXCEPTIONS_OR_RTTI
from crossproof.build.images import Image, ImageBuilder, LinkJob
from crossproof.build.link_jobs import LinkJobs
from crossproof.build.own.build_requests import EquippedRunner, RunnerKey
from crossproof.build.own.runner_builds import fetch_for_runners, run_own_builds, runner_recipes
from crossproof.build.prepare import PreparedProgram, prepare_programs
from crossproof.build.toolchain import Toolchain
from crossproof.build.units import Engine, support_sources_for
from crossproof.formats.results import Failure
from crossproof.plan.cases import Pair, Plan, PlannedTarget, Program
from crossproof.workspace.fetch import Fetched, installed
from crossproof.workspace.workspace import Workspace

Images = dict[Pair, Image | Failure]

# Such as an `inline` function with no external definition, or a check that is folded away.
_NEEDS_THE_OPTIMIZER = re.compile(
    r"undefined reference|impossible constraint|declared with attribute error|__OPTIMIZE__"
    r"|must be an? (?:\S+ )?(?:immediate|constant)|cannot be used in .asm"
)


@dataclass(frozen=True)
class Build:
    """A build under way: its programs are prepared, and its images are still to come."""

    prepared: dict[Program, PreparedProgram | Failure]
    wait_for_images: Callable[[], Images]
    """The first call finishes the build, so do other work before it. Not for a worker thread."""


def needed_recipes(plan: Plan, *, references: bool) -> list[str]:
    names = (
        name
        for target, program in plan.pairs(references=references)
        for name in (
            *target.toolchain.tools,
            *runner_recipes(program.runner_on(target)),
            *program.command_recipes(references=references),
        )
    )
    return list(dict.fromkeys(names))


def fetch_dependencies(
    workspace: Workspace, plan: Plan, fetched: Fetched, *, references: bool
) -> dict[RunnerKey, Failure]:
    """Download what runners' own builds need beyond recipes, so that they can run offline."""
    pairs = plan.pairs(references=references)
    toolchains = _toolchains(workspace, plan, fetched, pairs)
    return fetch_for_runners(workspace, _runners(toolchains, fetched, pairs))


@contextmanager
def building(
    workspace: Workspace, plan: Plan, fetched: Fetched, *, references: bool
) -> Iterator[Build]:
    """Compiling goes on during the block, on whatever cores the block leaves idle.

    With `references`, also build for the host whatever serves as one.
    """
    root = plan.project.root
    pairs = plan.pairs(references=references)
    unfetched = fetch_dependencies(workspace, plan, fetched, references=references)
    toolchains = _toolchains(workspace, plan, fetched, pairs)
    for target in toolchains:
        workspace.fresh_folder("images", target.folder)
    sources = {
        each: support_sources_for(each)
        for each in toolchains.values()
        if isinstance(each, Toolchain)
    }
    builder = ImageBuilder(workspace, workspace.roots(root), sources, plan.project.catalog)
    runners = _runners(toolchains, fetched, pairs) | unfetched
    with workspace.in_background() as background:
        # What nearly any image needs, for while the engines are not yet known.
        engineless = [LinkJob(each, Engine((), ())) for each in sources]
        builder.compile_in_background(background, engineless)
        prepared = prepare_programs(workspace, root, fetched, [each for _, each in pairs])
        jobs = LinkJobs(pairs, runners, prepared)
        builder.compile_in_background(background, jobs.ready)
        yield Build(prepared, cache(partial(_images, workspace, plan, builder, jobs)))


def _images(workspace: Workspace, plan: Plan, builder: ImageBuilder, jobs: LinkJobs) -> Images:
    images = _build_and_link(workspace, plan, builder, jobs)
    hosted = [p for p in _failed(images, NEEDS_EXCEPTIONS_OR_RTTI) if jobs.runner_of(p).cxxflags]
    if hosted:
        retried = jobs.changed(hosted, EquippedRunner.hosted)
        images |= _build_and_link(workspace, plan, builder, retried)
    unoptimized = [p for p in _failed(images, _NEEDS_THE_OPTIMIZER) if "-O0" in p[0].last_flags]
    if unoptimized:
        # The host has no need to do without exceptions, so one retry serves both kinds of code.
        retried = jobs.changed(unoptimized, lambda each: replace(each.hosted(), is_optimized=True))
        images |= _build_and_link(workspace, plan, builder, retried)
    return images


def _failed(images: Images, pattern: re.Pattern[str]) -> list[Pair]:
    return [
        pair
        for pair, image in images.items()
        if isinstance(image, Failure) and image.status == "build-error"
        if pattern.search(image.log)
    ]


def _build_and_link(
    workspace: Workspace, plan: Plan, builder: ImageBuilder, jobs: LinkJobs
) -> Images:
    built = run_own_builds(workspace, plan.project, builder, jobs.for_own_builds)
    by_pair = jobs.link_jobs(built)
    outputs = {
        each: workspace.out / "images" / target.folder / f"{program.key}.elf"
        for (target, program), each in reversed(by_pair.items())
        if isinstance(each, LinkJob)
    }
    linked = builder.build(outputs)
    return {pair: linked[job] if isinstance(job, LinkJob) else job for pair, job in by_pair.items()}


def _toolchains(
    workspace: Workspace, plan: Plan, fetched: Fetched, pairs: list[Pair]
) -> dict[PlannedTarget, Toolchain | Failure]:
    root = plan.project.root
    sdks = [each for each in fetched.values() if not isinstance(each, Failure)]

    def toolchain(target: PlannedTarget) -> Toolchain | Failure:
        tools = installed(fetched, target.toolchain.tools)
        if isinstance(tools, Failure):
            return tools
        return Toolchain(target, tools, workspace.roots(root), root, sdks)

    return {target: toolchain(target) for target in dict.fromkeys(each for each, _ in pairs)}


def _runners(
    toolchains: dict[PlannedTarget, Toolchain | Failure], fetched: Fetched, pairs: list[Pair]
) -> dict[RunnerKey, EquippedRunner | Failure]:
    def equip(target: PlannedTarget, program: Program) -> EquippedRunner | Failure:
        definition, base = program.runner_on(target), toolchains[target]
        tools = installed(fetched, runner_recipes(definition))
        if isinstance(base, Failure):
            return base
        if isinstance(tools, Failure):
            return tools
        asked = target.toolchain.bare_metal_cxxflags if program.runner.bare_metal else ()
        cxxflags = tuple(base.expand(asked))
        return EquippedRunner(program.runner_name, definition, base, base.extended(tools), cxxflags)

    one_each = {(target, program.runner_name): (target, program) for target, program in pairs}
    return {key: equip(*pair) for key, pair in one_each.items()}
