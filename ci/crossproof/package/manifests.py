"""What a bundle says of its target and its images, for a run's bundles and for a saved call's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from crossproof.build.images import Image
from crossproof.formats.bundle.archive import BundleFiles
from crossproof.formats.bundle.manifest import BundledCase, BundledImage, Manifest
from crossproof.formats.elf import Elf
from crossproof.formats.profile import joined_branches
from crossproof.formats.results import PlanRecord, TargetRecord
from crossproof.package.host_runs import emulator_choice
from crossproof.plan.cases import PlannedTarget
from crossproof.store.installation import Installation, Package

# The libraries that a compiler itself runs on. An update of one changes no image.
_FOR_THE_HOST = re.compile(r"lib(?!c\d|gcc-\d+-dev|newlib|stdc\+\+-)|zlib|linux-")


def manifest_for(
    target: PlannedTarget,
    tools: Iterable[Installation],
    images: Sequence[Image],
    cases: Iterable[BundledCase],
    plan: PlanRecord,
    *,
    stand_in_runners: Mapping[str, str] | None = None,
    project_folder: str | None = None,
) -> Manifest:
    """`stand_in_runners` has the note of each, by its name."""
    packages = {each.name: each.packages for each in tools}
    return Manifest(
        made_by=f"crossproof {version('crossproof')}",
        target=target.name,
        record=TargetRecord(
            toolchain=target.kind,
            toolchain_reason=target.reason,
            stand_in_for=target.toolchain.stand_in_for,
            stand_in_notes={**target.stand_in_notes, **(stand_in_runners or {})},
            built_with=_versions(images[0].path if images else None, packages.values()),
            branches=joined_branches(each for image in images for each in image.branches),
            plan=plan,
            project_folder=project_folder,
        ),
        emulator=emulator_choice(target),
        packages=packages,
        cases=tuple(cases),
    )


def bundled_image(
    image: Image, files: BundleFiles, *, is_sized: bool, log: str = ""
) -> BundledImage:
    return BundledImage(
        file=files.add(image.path, image.sha256),
        entry=image.entry,
        footprint=image.footprint if is_sized else None,
        log=log,
        libraries={each.name: files.add(each) for each in image.libraries},
        hints=image.hints,
    )


def _versions(image: Path | None, recipes: Iterable[Sequence[Package]]) -> dict[str, str]:
    """By these a baseline knows another toolchain.

    An image names its compiler even where the tools are not from the store.
    """
    comments = Elf.read(image).section(".comment").decode(errors="replace") if image else ""
    compiler = comments.strip("\0").partition("\0")[0][:200]
    packages = (each for listed in recipes for each in listed if not _FOR_THE_HOST.match(each.name))
    versions = {each.name: each.version or each.sha256[:12] for each in packages}
    return ({"compiler": compiler} if compiler else {}) | versions
