"""`crossproof cache`. A job can do without the shared cache, so trouble is only a warning."""

import sys
from argparse import Namespace

from crossproof.base import ci_job
from crossproof.base.errors import CrossproofError, EnvironmentFailure, ExitStatus
from crossproof.base.schema import format_size
from crossproof.base.wording import counted
from crossproof.cli import common
from crossproof.config.recipe import STORE_SCHEME
from crossproof.report.text import printable
from crossproof.store import access
from crossproof.workspace.cache.entries import machine_cache
from crossproof.workspace.cache.shared import MANUAL
from crossproof.workspace.cache.shared.place import SharedCache
from crossproof.workspace.cache.shared.scopes import current_scopes


def run(arguments: Namespace) -> ExitStatus:
    if obstacle := "this run is offline" if access.is_offline() else access.obstacle(STORE_SCHEME):
        unused = f"The shared cache is not used: {obstacle}."
        if arguments.strict:
            raise EnvironmentFailure(unused, f"See {MANUAL}.")
        common.say(unused)
        return ExitStatus.PASSED
    try:
        troubles = (_pull if arguments.action == "pull" else _push)(_place(arguments))
    except Exception as error:
        if arguments.strict or arguments.debug:
            raise
        # Only our own messages are known to hold no credential.
        known = isinstance(error, CrossproofError | OSError)
        troubles = [str(error) if known else f"{type(error).__name__}; --debug shows where."]
    for trouble in troubles:
        _warn(f"cache {arguments.action}: {trouble}")
    return ExitStatus.ENVIRONMENT if troubles and arguments.strict else ExitStatus.PASSED


def _place(arguments: Namespace) -> SharedCache:
    origin = current_scopes().given(arguments.repository, arguments.branch, arguments.pull_request)
    return SharedCache(*machine_cache(), origin, arguments.name, arguments.part)


def _pull(place: SharedCache) -> list[str]:
    from crossproof.workspace.cache.shared.pull import pull

    pulled = pull(place)
    if pulled.packs:
        packs = f"{counted(pulled.packs, 'pack')} ({format_size(pulled.downloaded_bytes)})"
        common.say(f"Pulled {packs}, with {_entries(pulled.added)} that this machine lacked.")
    elif not (pulled.troubles or pulled.is_full):
        folders = (f"{scope}/{place.name}/" for scope in place.origin.readable)
        common.say(f"There is no pack yet in {' or '.join(folders)}")
    if pulled.is_full:
        common.say(f"CROSSPROOF_CACHE_SIZE, {format_size(place.max_bytes)}, kept some out.")
    return pulled.troubles


def _push(place: SharedCache) -> list[str]:
    from crossproof.workspace.cache.shared.push import push

    if (pack := place.own_pack) is None:
        common.say("Nothing is pushed: only a branch's or a pull request's own run may write.")
    elif pushed := push(place, pack):
        size = format_size(pushed.uploaded_bytes)
        common.say(f"Pushed {_entries(pushed.entries)} ({size}) to {pack}")
    else:
        common.say("There is nothing new to push.")
    return []


def _entries(number: int) -> str:
    return f"{number:,} {'entry' if number == 1 else 'entries'}"


def _warn(text: str) -> None:
    if ci_job.is_on_github():
        print("::warning::" + printable(text).replace("%", "%25").replace("\n", "%0A"))
    else:
        print(f"warning: {printable(text)}", file=sys.stderr)
