"""The folder in which one runner is built for one target. It lasts from run to run."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof.base.hashing import file_sha256, short_hash
from crossproof.base.progress import Advance
from crossproof.base.roots import Roots
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.build.own.compiler_cache import LAUNCHER, ccache_environment
from crossproof.build.own.handover import Handover, handover_for
from crossproof.build.toolchain import Toolchain
from crossproof.execute.step import Limits, Outcome, Step
from crossproof.execute.user_environment import joined, passed_on_with
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.build_errors import explain_compile, explain_link
from crossproof.workspace.workspace import Workspace

_STAMP = "settings.hash"
# CMake's and Cargo's own complaints run over several lines. A compiler's are explained elsewhere.
_COMPLAINT = re.compile(
    r"^CMake Error.*(?:\n(?:  .*)?)*"
    r"|^(?:ninja: )?error(?:\[\w+\])?: .*(?:\n *--> .*|\n\nCaused by:(?:\n.+)*)?",
    re.MULTILINE,
)
_COMPILER_ERROR = re.compile(r":\d+: (?:fatal )?error: ")
_HOW_FAR = re.compile(rb"^\[ *(\d{1,9})(?:/(\d{1,9})|%)\]", re.MULTILINE)
_BUILD_SCRIPT_CHATTER = re.compile(r"\n  --- stdout\n.*?(?=\n  --- stderr|\Z)", re.DOTALL)


class BuildFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class _Meter:
    """Follows Ninja's `[12/340]` and the `[ 45%]` of CMake's makefiles."""

    def __init__(self, advance: Advance) -> None:
        self._advance = advance
        self._percent = 0

    def hear(self, output: bytes) -> None:
        for done, total in _HOW_FAR.findall(output)[-1:]:
            percent = min(100 * int(done) // max(int(total or 100), 1), 100)
            self._advance(percent - self._percent)
            self._percent = percent


@dataclass(frozen=True)
class BuildTree:
    workspace: Workspace
    runner: EquippedRunner
    handover: Handover
    tools: Toolchain
    """Knows the handover's placeholders too."""
    build: Path
    """The build's own, to do with as it likes."""

    def with_variables(self, variables: Mapping[str, str]) -> "BuildTree":
        return replace(self, tools=self.tools.extended(variables=variables))

    def within(self, name: str) -> "BuildTree":
        """With a part of the build folder for its own."""
        folder = self.build / name
        folder.mkdir(parents=True, exist_ok=True)
        return replace(self, build=folder).with_variables({"build": str(folder)})

    def variables(self, separator: str = " ") -> dict[str, str]:
        return joined(self.runner.definition.variables, self.tools.expand, separator)

    def run(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        outputs: Sequence[Path] = (),
        *,
        is_long: bool = False,
    ) -> Outcome:
        """What it reads is unknown, so it always runs."""
        own_build = self.runner.definition.own_build
        assert own_build
        always = {"TMPDIR": str(self.handover.folder), "CROSSPROOF_TARGET": self.tools.target.name}
        ccache = ccache_environment(self.workspace, self.runner)
        step = Step(
            argv,
            cwd,
            env=passed_on_with(self.tools.env, always, ccache, env),
            outputs=outputs,
            limits=Limits(seconds=own_build.timeout, output_bytes=64 << 20),
            tools=self.tools.digests,
            docker_image=self.tools.target.toolchain.docker_image or "",
            on_host=sys.executable in argv,
            roots=self.workspace.roots(self.tools.cwd),
        )
        if not is_long:
            return self.workspace.executor.run(step)
        label = f"Building runner {self.runner.name} for {self.tools.target.folder}"
        with self.workspace.progress.task(label, 100, "percent") as advance:
            return self.workspace.executor.run(replace(step, on_output=_Meter(advance).hear))

    def check(self, outcome: Outcome) -> str:
        """Raise BuildFailed, or return the log if the step warned of anything."""
        if not outcome.ok:
            raise BuildFailed(_explain(self.runner.name, outcome))
        return outcome.transcript if re.search(r"(?i)\bwarning\b", outcome.output) else ""

    def fail(self, problem: str, outcome: Outcome) -> BuildFailed:
        message = f"The build of runner {self.runner.name} {problem}"
        return BuildFailed(Failure(status="build-error", message=message, log=outcome.transcript))


def open_tree(
    workspace: Workspace, roots: Roots, runner: EquippedRunner, support: Sequence[Path]
) -> BuildTree:
    """Build tools overlook a new compiler, flag or linker script, so those changes empty it."""
    target = runner.base.target
    place = ("builds", target.folder, target.kind, runner.folder_name)
    folder = workspace.out.joinpath(*place)
    handover = handover_for(runner, roots, support, folder / "crossproof", folder / "build")
    own = {"build": str(folder / "build"), "jobs": str(workspace.jobs), "python": sys.executable}
    tools = runner.tools.extended(variables={**handover.placeholders, **own})
    tree = BuildTree(workspace, runner, handover, tools, folder / "build")
    stamp, stamp_file = _stamp(tree, support), handover.folder / _STAMP
    may_reuse = workspace.cache.enabled and stamp_file.is_file()
    if not (may_reuse and stamp_file.read_text("ascii") == stamp):
        workspace.fresh_folder(*place)
        handover.write(support)
        stamp_file.write_text(stamp, encoding="ascii")
    handover.forget_cxx_library()  # Or a link could pass only because of an earlier one.
    tree.build.mkdir(exist_ok=True)
    return tree


def _stamp(tree: BuildTree, support: Sequence[Path]) -> str:
    script = [Path(tree.handover.linker_script)] if tree.handover.linker_script else []
    any_model = tree.with_variables({"model": "", "generated": "", "jobs": ""})
    own_build = tree.runner.definition.own_build
    assert own_build
    settings = [
        tree.handover.toolchain_file,
        own_build.model_dump_json(exclude={"timeout", "target", "makes"}),
        any_model.variables(),
        tree.tools.env,
        tree.workspace.container_digest,
        {str(root): digest for root, digest in tree.tools.digests.items()},
        [file_sha256(each) for each in (*support, *script, LAUNCHER) if each.is_file()],
    ]
    return short_hash(json.dumps(settings))


def _explain(runner: str, outcome: Outcome) -> Failure:
    is_link = "undefined reference" in outcome.output
    failure = explain_link(outcome) if is_link else explain_compile(outcome)
    failed = f"The build of runner {runner} {outcome.summary}"
    complaint = _COMPLAINT.search(_BUILD_SCRIPT_CHATTER.sub("", outcome.output))
    if complaint and not _COMPILER_ERROR.search(outcome.output):
        message = f"{failed}: {' '.join(complaint[0].split())[:1500]}"
    elif is_link or re.search(r": (?:fatal )?error: |\bld: ", outcome.output):
        message = f"{failed}. {failure.message}"
    else:
        last_lines = outcome.output.strip().splitlines()[-5:]
        message = failed + "." + "".join(f"\n  {line[:500]}" for line in last_lines)
    return failure.model_copy(update={"message": message})
