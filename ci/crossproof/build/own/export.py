"""A target's tools and flags, for a build that crossproof does not run."""

from dataclasses import replace

from crossproof.build.cxx_library import CxxLibrary
from crossproof.build.images import ImageBuilder
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.build.own.handover import Handover, handover_for
from crossproof.build.toolchain import Toolchain
from crossproof.build.units import support_sources_for
from crossproof.config.project_file import ProjectFile
from crossproof.config.runner import Runner
from crossproof.config.standalone import Standalone
from crossproof.formats.results import Failure
from crossproof.plan.cases import PlannedTarget
from crossproof.workspace.fetch import fetch_recipes, installed
from crossproof.workspace.workspace import Workspace

_FOLDER = "+flags"  # No runner can have this name.


def export_target(
    workspace: Workspace,
    project: ProjectFile,
    target: PlannedTarget,
    *,
    standalone: bool,
    cxx_library: bool,
) -> Handover | Failure:
    """Writes the toolchain file, and the objects that a link needs."""
    names, roots = target.toolchain.tools, workspace.roots(project.root)
    tools = installed(fetch_recipes(workspace, project.catalog, names), names)
    if isinstance(tools, Failure):
        return tools
    toolchain = Toolchain(target, tools, roots, project.root)
    sources = {toolchain: support_sources_for(toolchain)}
    images = ImageBuilder(workspace, roots, sources, project.catalog)
    if isinstance(support := images.support_objects(toolchain, standalone), Failure):
        return support
    definition = Runner(standalone=Standalone() if standalone else None)
    runner = EquippedRunner(_FOLDER, definition, toolchain, toolchain)
    folder = workspace.fresh_folder("builds", target.folder, target.kind, _FOLDER)
    handover = handover_for(runner, roots, support, folder / "crossproof", folder / "build")
    handover = replace(handover, is_launched=False)
    handover.write(support)
    if cxx_library and target.toolchain.cxx_library:
        archive = images.cxx_libraries.archives({target: CxxLibrary(toolchain, True)})[target]
        if isinstance(archive, Failure):
            return archive
        handover.take_cxx_library(archive)
    return handover
