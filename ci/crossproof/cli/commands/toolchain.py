"""`crossproof toolchain`."""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import yaml
from rich.table import Table
from rich.text import Text

from crossproof.base import ci_job, templates
from crossproof.base.errors import EnvironmentFailure, ExitStatus, UsageError, choices_remedy
from crossproof.base.hashing import file_sha256
from crossproof.base.locations import data_root
from crossproof.base.schema import format_size
from crossproof.cli import common
from crossproof.config.catalog import Catalog
from crossproof.config.project_file import ProjectFile, load_project
from crossproof.config.recipe import PRIVATE_SCHEMES, STORE_SCHEME, URL_SCHEMES, frozen_key
from crossproof.plan.planner import Request, plan_targets
from crossproof.plan.toolchain_choice import plan_target, recipes_of
from crossproof.report.text import one_line
from crossproof.store import access, archives
from crossproof.store.exports import exports_of
from crossproof.store.store import Store
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import Download
from crossproof.store.users import uses_of
from crossproof.workspace.workspace import new_workspace

_FLAG_ACTIONS = {"unused": "remove", "github": "env"}


def run(arguments: Namespace) -> ExitStatus:
    for flag, action in _FLAG_ACTIONS.items():
        if getattr(arguments, flag) and arguments.action != action:
            raise UsageError(f"--{flag} belongs to `crossproof toolchain {action}`.")
    if arguments.action == "pin":  # The config may be waiting for this very pin.
        _pin(arguments.names)
    else:
        act = {"list": _list, "remove": _remove, "push": _push, "env": _env}[arguments.action]
        store = new_workspace(Path(), arguments.jobs, common.progress()).store
        act(arguments, load_project(arguments.config), store)
    return ExitStatus.PASSED


def _list(arguments: Namespace, project: ProjectFile, store: Store) -> None:
    shelf = project.catalog.targets
    targets = []
    for name in map(shelf.canonical, arguments.targets or shelf.names):
        try:
            target = plan_target(project, name, arguments.toolchain)
        except UsageError as error:
            targets.append((name, "none", "", error.problem))
            continue
        kind = f"{target.kind} (stand-in)" if target.toolchain.stand_in_for else target.kind
        targets.append((name, kind, ", ".join(recipes_of(target.toolchain)), target.reason))
    _print_table(("Target", "Toolchain", "Recipes", "Why"), targets)
    only = _named_recipes(arguments, project)
    unused, _ = _unused(project, store)
    installs = []
    for stored in store.contents():
        if not only or stored.name in only:
            size = "damaged" if stored.size is None else format_size(stored.size)
            marks = {"licensed": stored.is_licensed, "unused": stored.root in unused}
            notes = ", ".join(mark for mark, holds in marks.items() if holds)
            installs.append((stored.name, size, notes, str(stored.root)))
    common.say("")
    if installs:
        _print_table(("Installed", "Size", "Notes", "Folder"), installs)
    else:
        common.say("Nothing is installed.")


def _remove(arguments: Namespace, project: ProjectFile, store: Store) -> None:
    contents = store.contents()
    known = {*project.catalog.recipes.names, *(stored.name for stored in contents)}
    for name in arguments.names:
        if name not in known:
            raise UsageError(f"Unknown toolchain '{name}'.", choices_remedy(name, known))
    names = {*arguments.names, *_target_recipes(arguments, project)}
    if not (names or arguments.unused):
        raise UsageError("Remove what?", "Name a toolchain, or give --target or --unused.")
    doomed = [each for each in contents if not names or each.name in names]
    if arguments.unused:
        unused, untraced = _unused(project, store)
        if names:
            unused |= untraced
        elif kept := sorted({each.name for each in doomed if each.root in untraced}):
            common.say(
                "Kept what has no record of its users. If no other project needs it, run: "
                f"crossproof toolchain remove --unused {' '.join(kept)}"
            )
        doomed = [each for each in doomed if each.root in unused]
    for stored in doomed:
        store.remove(stored)
        common.say(f"Removed {stored.root}")
    if not doomed:
        common.say("Nothing to remove.")


def _pin(locations: list[str]) -> None:
    if not locations:
        raise UsageError("Pin what?", "Give an https:// or s3:// address, store:KEY, or a file.")
    for location in locations:
        wanted = Download(
            label=f"Reading {archives.file_name(location)}", progress=common.progress()
        )
        with tempfile.TemporaryDirectory(prefix="crossproof-pin-") as folder:
            is_path = not location.startswith((*URL_SCHEMES, *PRIVATE_SCHEMES))
            place = templates.escape(location) if is_path else location
            sha256 = file_sha256(archives.obtain(place, Path(folder) / "archive", wanted))
        shown = without_secrets(place) if place.startswith(URL_SCHEMES) else place
        if shown != place:
            common.progress().note("The address's password or query is left out: it may be secret.")
        _print_yaml([{"from": shown, "sha256": sha256}])


def _push(arguments: Namespace, project: ProjectFile, store: Store) -> None:
    names = _required_recipes(arguments, project)
    if obstacle := access.obstacle(STORE_SCHEME):
        raise EnvironmentFailure(
            f"Cannot push: {obstacle}.",
            "`crossproof docs licensed` says how to set up a private store.",
        )
    definitions = {}
    for name in names:
        recipe = project.catalog.recipes[name]
        if recipe.sources or name in arguments.names:
            pinned = store.push(name, recipe)
            frozen = {frozen_key(): {"from": pinned.locations[0], "sha256": pinned.sha256}}
            extends = {} if project.catalog.recipes.is_declared(name) else {"extends": name}
            definitions[name] = {**extends, "frozen": frozen}
    common.progress().note("Merge this into crossproof.yaml:")
    _print_yaml({"define": {"toolchains": definitions}})


def _env(arguments: Namespace, project: ProjectFile, store: Store) -> None:
    files = ci_job.export_files() if arguments.github else ()
    names = _required_recipes(arguments, project)
    catalog = project.catalog
    exports = exports_of(store.ensure(n, catalog.recipes[n], catalog.owner_of(n)) for n in names)
    if not arguments.github:
        sys.stdout.write(exports.for_shell)
        return
    for file, text in zip(files, (exports.for_github_env, exports.for_github_path), strict=True):
        ci_job.append(file, text)
    common.say(f"Exported {', '.join(names)} to the job's later steps.")


def _required_recipes(arguments: Namespace, project: ProjectFile) -> list[str]:
    if names := _named_recipes(arguments, project):
        return names
    raise UsageError(
        f"`toolchain {arguments.action}` needs a toolchain's name, or --target.",
        "`crossproof toolchain list` shows both.",
    )


def _named_recipes(arguments: Namespace, project: ProjectFile) -> list[str]:
    catalog = project.catalog
    for name in arguments.names:
        if name in catalog.targets.names and name not in catalog.recipes.names:
            raise UsageError(f"{name} is a target, not a toolchain.", f"Use --target {name}.")
    arguments.names = [catalog.recipes.canonical(name) for name in arguments.names]
    return list(dict.fromkeys([*arguments.names, *_target_recipes(arguments, project)]))


def _target_recipes(arguments: Namespace, project: ProjectFile) -> list[str]:
    request = Request(targets=tuple(arguments.targets or ()), toolchain=arguments.toolchain)
    targets = plan_targets(project, request) if request.targets else []
    return [name for target in targets for name in recipes_of(target.toolchain)]


def _unused(project: ProjectFile, store: Store) -> tuple[set[Path], set[Path]]:
    """The installs that all their users have left, and the unwanted ones with no known user."""
    shelves = (project.catalog.recipes, Catalog().recipes)
    wanted = {store.root_of(name, shelf[name]) for shelf in shelves for name in shelf.names}
    # What these two want today is known, whatever they last used.
    asked = (project.path and project.root / project.path.name, data_root())
    uses = {root: list(uses_of(root)) for root in store.roots() if root not in wanted}
    unused = {
        root
        for root, known in uses.items()
        if known and not any(use.is_current and use.user not in asked for use in known)
    }
    return unused, {root for root, known in uses.items() if not known}


def _print_table(titles: tuple[str, ...], rows: list[tuple[str, str, str, str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for title in titles:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    common.console().print(table)


def _print_yaml(data: object) -> None:
    sys.stdout.write(yaml.safe_dump(data, sort_keys=False, width=1000))
