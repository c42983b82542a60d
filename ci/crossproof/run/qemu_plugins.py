"""Builds a QEMU plugin with the host's compiler. A bundle brings no code that runs here."""

from pathlib import Path

from crossproof.base.locations import data_root
from crossproof.config.catalog import Catalog
from crossproof.formats.results import Failure
from crossproof.plan.cases import PlannedTarget
from crossproof.workspace.fetch import fetch_recipes, installed
from crossproof.workspace.workspace import Workspace


def build_plugin(workspace: Workspace, catalog: Catalog, name: str) -> Path | Failure:
    from crossproof.build.objects import Objects  # Most runs need no plugin, and build nothing.
    from crossproof.build.toolchain import Toolchain, Unit

    host = catalog.matrix.host
    target = PlannedTarget(host, catalog.targets[host], "open", "", "", True)
    names = target.toolchain.tools
    tools = installed(fetch_recipes(workspace, catalog, names), names)
    if isinstance(tools, Failure):
        return tools
    roots = workspace.roots(workspace.work)
    toolchain, objects = Toolchain(target, tools, roots, workspace.work), Objects(workspace, roots)
    source = data_root() / "runners" / "harness" / "qemu-plugins" / f"{name}.c"
    compiled = objects.of(toolchain, [Unit(source, ("-fPIC",), is_ours=True)])
    if isinstance(compiled, Failure):
        return compiled
    output = objects.scratch(toolchain, f"{name}.so")
    outcome = objects.run(toolchain.plugin_step(compiled[0].path, output))
    if isinstance(outcome, Failure):
        return outcome
    return output if outcome.ok else Failure(status="build-error", message=outcome.transcript)
