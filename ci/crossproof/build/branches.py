"""Finds which lines of a project's code a target's preprocessor keeps, and which it drops."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from crossproof.base.hashing import short_hash
from crossproof.base.roots import Roots
from crossproof.build.conditionals import Conditional, conditionals, kept_lines
from crossproof.build.objects import Objects
from crossproof.build.once import Once
from crossproof.build.toolchain import Toolchain, Unit
from crossproof.formats.profile import Branch, joined_branches
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.places import tidy_path

_INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.*?)[>"]', re.MULTILINE)


class BranchFinder:
    """Preprocesses each unit that may have any, once. Thread-safe."""

    def __init__(self, objects: Objects, roots: Roots) -> None:
        self._objects, self._roots = objects, roots
        self._units = Once(self._of_unit)
        self._texts = Once(self._read)
        self._conditionals: Once[Path, list[Conditional]] = Once(
            lambda file: conditionals(self._texts[file])
        )

    def of(self, toolchain: Toolchain, units: Iterable[Unit]) -> tuple[Branch, ...]:
        own = (unit for unit in units if not unit.is_ours)
        return joined_branches(each for unit in own for each in self._units[toolchain, unit])

    def _read(self, file: Path) -> str:
        """Empty unless it is the project's."""
        root = self._roots.split(str(file))[0]
        is_ours = root.startswith("crossproof") or root == "work" or file.is_relative_to("/usr")
        if is_ours or not file.is_file():
            return ""
        return file.read_text(encoding="utf-8-sig", errors="replace")

    def _may_have_branches(self, toolchain: Toolchain, unit: Unit) -> bool:
        """A small kernel takes nearly as long to preprocess as to compile."""
        folders = [toolchain.cwd / each[2:] for each in unit.flags if each.startswith("-I")]
        forced = (each.removeprefix("-include") for each in unit.flags)
        files = [unit.source, *(toolchain.cwd / each for each in forced if each and each[0] != "-")]
        return any(
            self._conditionals[file]
            or any(
                quote == '"' or any(self._texts[folder / name] for folder in folders)
                for quote, name in _INCLUDE.findall(self._texts[file])
            )
            for file in files
        )

    def _of_unit(self, item: tuple[Toolchain, Unit]) -> list[Branch]:
        toolchain, unit = item
        if unit.source.suffix == ".s" or not self._may_have_branches(toolchain, unit):
            return []
        # With macros expanded, a line that was taken may leave no text. Older Clang has no choice.
        attempts = (("-E", "-fdirectives-only"), ("-E",))
        texts = (self._preprocessed(toolchain, unit, flags) for flags in attempts)
        kept = kept_lines(next(filter(None, texts), b""))
        return [each for n in kept for each in self._in_file(toolchain.cwd / n, kept[n])]

    def _preprocessed(self, toolchain: Toolchain, unit: Unit, flags: tuple[str, ...]) -> bytes:
        """Empty if it fails."""
        unit = replace(unit, flags=(*unit.flags, *flags))
        name = f"{unit.source.stem}.i"
        output = self._objects.scratch(toolchain, name, str(unit.source), *unit.flags)
        step = toolchain.compile_step(unit, output)
        # The output names files by their whole paths, so no other folder may reuse it.
        step = replace(
            step,
            env={**step.env, "BUILT_IN": short_hash(str(toolchain.cwd), str(output))},
            label=step.label.replace("compiling", "preprocessing", 1),
        )
        outcome = self._objects.run(step)
        if isinstance(outcome, Failure) or not (outcome.ok and output.exists()):
            return b""
        return output.read_bytes()

    def _in_file(self, file: Path, kept: set[int]) -> Iterator[Branch]:
        for each in self._conditionals[file]:
            yield Branch(
                file=self._roots.portable(tidy_path(str(file))),
                first=each.lines[0],
                last=each.lines[-1],
                condition=each.condition,
                is_compiled=not kept.isdisjoint(each.lines),
            )
