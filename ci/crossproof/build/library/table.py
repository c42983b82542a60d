"""From a library's objects to its interface, and to the object that holds its thunks."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossproof.base.machine import python_fingerprint
from crossproof.build.library.symbols import read_interface
from crossproof.build.library.thunks import thunks_source
from crossproof.build.objects import ObjectFile, Objects
from crossproof.build.toolchain import LINKED_SUFFIXES, Toolchain
from crossproof.build.units import Engine, thunks_unit
from crossproof.formats.interface import Interface
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.build_errors import explain_link
from crossproof.workspace.cache.executor import identity_of
from crossproof.workspace.cache.memo import Cache


@dataclass(frozen=True)
class CallTable:
    interface: Interface
    objects: list[ObjectFile]


def call_table(
    objects: Objects, cache: Cache, toolchain: Toolchain, engine: Engine, own: Sequence[ObjectFile]
) -> CallTable | Failure:
    interface = _interface(objects, cache, toolchain, engine, own)
    if isinstance(interface, Failure):
        return interface
    text = thunks_source(interface)
    source = objects.scratch(toolchain, "thunks.c", text)
    source.write_text(text, "utf-8")
    compiled = objects.of(toolchain, [thunks_unit(source, engine)])
    return compiled if isinstance(compiled, Failure) else CallTable(interface, compiled)


def _interface(
    objects: Objects, cache: Cache, toolchain: Toolchain, engine: Engine, own: Sequence[ObjectFile]
) -> Interface | Failure:
    """pyelftools cannot relocate every core's objects, so the linker does."""
    exposes = engine.exposes or ()
    prebuilt = (each for each in engine.libraries if each.endswith(LINKED_SUFFIXES))
    files = [*(str(each.path) for each in own), *prebuilt]
    output = objects.scratch(toolchain, "types.elf", *files)
    step = toolchain.bare_link_step(files, output)
    identity = identity_of(step, step.label)
    described = [identity, exposes, python_fingerprint()]
    key = identity and cache.key(step.label, described, step.inputs or (), step.roots)
    if key and (known := cache.recall(key)):
        return Interface.model_validate_json(known[1])
    outcome = objects.run(step, cache=False)
    if isinstance(outcome, Failure):
        return outcome
    if not (outcome.ok and output.exists()):
        return explain_link(outcome).model_copy(update={"log": outcome.transcript})
    interface = read_interface(output, exposes)
    if key:
        cache.remember(key, "", interface.model_dump_json(exclude_defaults=True).encode())
    return interface
