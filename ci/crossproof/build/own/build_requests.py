"""What there is to build."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.build.prepare import PreparedProgram
from crossproof.build.toolchain import Toolchain
from crossproof.config.runner import Runner
from crossproof.plan.cases import PlannedTarget, Program

RunnerKey = tuple[PlannedTarget, str]

_PER_MODEL = re.compile(r"\$\{(?:model|generated)\}")


@dataclass(frozen=True, eq=False)
class EquippedRunner:
    """A runner on one target, with all that it needs from the store."""

    name: str
    definition: Runner
    base: Toolchain
    """The target's, which all runners share."""
    tools: Toolchain
    """The same, and the runner's own recipes."""
    cxxflags: tuple[str, ...] = ()
    """The target's `bare_metal_cxxflags`, where they apply."""
    is_hosted: bool = False
    """Whether it goes without them because its code needs exceptions or RTTI."""
    is_optimized: bool = False
    """Whether it goes without its variant's -O0, which C's `inline` does not always survive."""

    @property
    def last_flags(self) -> tuple[str, ...]:
        flags = self.base.target.last_flags
        return tuple("-O1" if flag == "-O0" and self.is_optimized else flag for flag in flags)

    def hosted(self) -> "EquippedRunner":
        return replace(self, cxxflags=(), is_hosted=True)

    @property
    def folder_name(self) -> str:
        """One run may build a runner in several ways."""
        return self.name + "+hosted" * self.is_hosted + "+optimized" * self.is_optimized

    @cached_property
    def builds_each_model(self) -> bool:
        keys = {"command", "variables"}
        return bool(_PER_MODEL.search(self.definition.model_dump_json(include=keys)))

    @property
    def named_folder(self) -> Path:
        """Where its own build is said to be."""
        assert self.definition.own_build
        return self.tools.cwd / self.tools.expand([self.definition.own_build.folder])[0]

    def source_folder(self, holding: str = "") -> Path:
        folder = self.named_folder
        if not (folder.is_dir() and (folder / holding).exists()):
            raise UsageError(
                f"Runner {self.name}: {shown(folder / holding)} does not exist.",
                "Correct its `folder`, which is relative to the file that defines the runner.",
            )
        return folder


@dataclass(frozen=True, eq=False)
class BuildRequest:
    """One model's need for a runner."""

    runner: EquippedRunner
    program: Program
    prepared: PreparedProgram

    @property
    def variables(self) -> dict[str, str]:
        return {"model": str(self.program.model.path), "generated": str(self.prepared.folder)}
