"""`crossproof init`."""

import os
from argparse import Namespace
from pathlib import Path

from crossproof.base.errors import ExitStatus, UsageError
from crossproof.base.files import replacing, shown
from crossproof.base.wording import counted
from crossproof.cli import common, editor_schema, starter
from crossproof.cli.state_hints import suggested_state
from crossproof.config.catalog import Catalog
from crossproof.config.project_file import CONFIG_NAMES, config_in, load_project
from crossproof.github import install_source
from crossproof.github.workflow import generate
from crossproof.github.yaml_text import inline_yaml


def run(arguments: Namespace) -> ExitStatus:
    config: Path = arguments.config or Path()
    if config.is_dir():
        config = config_in(config) or config / CONFIG_NAMES[0]
    if arguments.schema:
        if arguments.install or arguments.targets:
            raise UsageError("--schema writes no config.", "Leave out --install and --target.")
        _renew_schema(config)
        return ExitStatus.PASSED
    if os.path.lexists(config):
        raise UsageError(
            f"{shown(config)} exists already, and is left as it is.",
            "Edit it, then run `crossproof workflow` to make or renew the workflow. "
            "`crossproof init --schema` renews its schema.",
        )
    root, catalog = config.parent.resolve(), Catalog()
    targets = [catalog.targets.canonical(name) for name in arguments.targets or ()]
    install = _install(arguments.install, root)
    models = starter.find_models(root, catalog, (root / install).resolve() if install else None)
    listed = list(dict.fromkeys(targets or catalog.matrix.default))
    states = {each: pairs for each in models if (pairs := suggested_state(root / each, catalog))}
    schema = config.with_name(editor_schema.NAME)
    has_schema = not editor_schema.is_the_users(schema)
    heading = f"{editor_schema.POINTER}\n" if has_schema else ""
    _write(config, heading + starter.config_text(models, states, listed, install))
    try:
        project = load_project(config) if install else None
        if workflow := project and generate(project):
            workflow.write()
    except BaseException:
        config.unlink()  # Or it would stop `init` from being run again.
        raise
    common.say(f"Wrote {shown(config)}, with {counted(len(models), 'model')}.")
    for model, pairs in states.items():
        common.say(f"{model} seems to stream. See `state: {inline_yaml(pairs)}` there.")
    if has_schema:
        _write(schema, editor_schema.shipped())
        common.say(f"Wrote {shown(schema)}, with which editors check the config. Commit it too.")
    else:
        common.say(f"{shown(schema)} is left as it is, so the config names no schema.")
    _add_noxfile(config)
    if project and workflow:
        check = project.settings.ci.name
        common.say(f"Wrote {shown(workflow.path)}. Make `{check}` a required check.")
    else:
        common.say("For CI, set ci.install there and run `crossproof workflow`.")
    flag = f" --config {shown(config)}" if arguments.config else ""
    common.say(f"Next: {'' if models else 'list a model there, and run '}crossproof test{flag}")
    return ExitStatus.PASSED


def _install(given: str | None, root: Path) -> str | None:
    """As the config holds it. It is checked first, so that a bad one leaves nothing behind."""
    source = given or install_source.own_source()
    if source is None:
        return None
    if "://" not in source:
        source = os.path.relpath(source, root)
    install_source.pip_argument(source, root, "--install")
    return source


def _renew_schema(config: Path) -> None:
    """The config is not loaded, since an upgrade may have left it with a key to mend."""
    schema = config.with_name(editor_schema.NAME)
    if not config.is_file():
        raise UsageError(
            f"{shown(config)} does not exist.", "Run `crossproof init`, or name it with --config."
        )
    if editor_schema.is_the_users(schema):
        raise UsageError(
            f"{shown(schema)} is not as crossproof wrote it, and is left as it is.",
            "Move it away, and run this again.",
        )
    _write(schema, editor_schema.shipped())
    common.say(f"Wrote {shown(schema)}.")
    if not editor_schema.is_named_in(config):
        common.say(f"For editors to use it, make this the first line of {shown(config)}:")
        common.say(editor_schema.POINTER)


def _add_noxfile(config: Path) -> None:
    noxfile = config.with_name("noxfile.py")
    name = None if config.name in CONFIG_NAMES else config.name
    if os.path.lexists(noxfile):
        common.say(f"{shown(noxfile)} is left as it is. For crossproof's sessions, add to it:")
        common.say(f"  import crossproof; {starter.noxfile_call(name)}")
    else:
        _write(noxfile, starter.noxfile_text(name))
        common.say(f"Wrote {shown(noxfile)}.")


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
