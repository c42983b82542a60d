"""Makes QEMU trap unaligned access, on a core whose model allows it and whose chips may not."""

from dataclasses import replace

from crossproof.config.catalog import Catalog
from crossproof.config.target import EmulatorChoice
from crossproof.formats.results import Failure
from crossproof.run.emulator import Emulator, find_emulator
from crossproof.run.qemu_plugins import build_plugin
from crossproof.workspace.fetch import Fetched
from crossproof.workspace.workspace import Workspace


def emulator_for_cases(
    workspace: Workspace, catalog: Catalog, fetched: Fetched, choice: EmulatorChoice
) -> Emulator | Failure:
    """Any launcher but QEMU's, such as a board's, does as its own core does."""
    emulator = find_emulator(catalog, fetched, choice)
    if isinstance(emulator, Failure) or not (choice.strict_alignment and emulator.takes_plugins):
        return emulator
    if isinstance(plugin := build_plugin(workspace, catalog, "alignment"), Failure):
        failure = plugin.reworded("The QEMU plugin for `strict_alignment` could not be built. ")
        return failure.model_copy(update={"status": "error", "cause": "environment"})
    return replace(emulator, plugins={"crossproof-alignment.so": plugin})
