"""Says why apt found no packages: unread lists, a release that lacks one, or a conflict."""

from collections.abc import Sequence
from typing import NamedTuple

from crossproof.base.errors import EnvironmentFailure
from crossproof.execute.step import Outcome
from crossproof.store.apt.client import Apt, complaints

_DISTRIBUTIONS = ("Debian", "Ubuntu")
_FIELDS = "$(REPO_URI)\t$(RELEASE)\t$(COMPONENT)\t$(ARCHITECTURE)\t$(ORIGIN)\t$(VERSION)"
_OTHER_RELEASE = (
    "Pass --docker, which takes the packages of the image's release, or in CI set ci.container "
    "to an image such as python:3.12-bookworm."
)


class _Index(NamedTuple):
    """One of apt's package lists. Only one that was read has an origin and a version."""

    mirror: str
    release: str
    component: str
    architecture: str
    origin: str
    version: str


def unresolved(name: str, lacking: Sequence[str], outcome: Outcome, apt: Apt) -> EnvironmentFailure:
    """`lacking` are the recipe's packages that no list has, and `outcome` is apt's refusal."""
    read = _indexes(apt)
    places = {index[:3] for index in read}
    unread = [index for index in _indexes(apt, "--no-release-info") if index[:3] not in places]
    # The release itself, and not its -updates or -security.
    own = [index for index in read if index.origin in _DISTRIBUTIONS and "-" not in index.release]
    said = complaints(outcome.output) or f"  apt {outcome.summary}."
    earlier = apt.update_complaints
    earlier = earlier and f"\nWhile reading the package lists it said:\n{earlier}"
    # An unrelated source that is down does not explain what the distribution's own lists lack.
    if not read or any(not own or index.release == own[0].release for index in unread):
        return EnvironmentFailure(
            f"apt cannot find the packages of {name}:\n{said}{earlier}",
            "Check the network, the proxy settings, the free disk space and the mirrors in "
            "/etc/apt.",
        )
    release = _title(own[0]) if own else "This machine's release"
    if unread:
        earlier = f"\nOther sources could not be read.{earlier}"
    if not lacking:
        return EnvironmentFailure(
            f"The packages of {name} cannot be installed together:\n{said}{earlier}",
            f"Check the sources and pins in /etc/apt for a mix of releases. {_OTHER_RELEASE}",
        )
    problem = (
        f"{release} has no package {' or '.join(lacking)} for {apt.architecture}, "
        f"which the toolchain {name} needs.{earlier if unread else ''}"
    )
    if own and own[0].origin == "Ubuntu" and "universe" not in {each.component for each in own}:
        return EnvironmentFailure(
            problem, "Enable Ubuntu's 'universe' component: `sudo add-apt-repository universe`."
        )
    return EnvironmentFailure(
        problem, f"{_OTHER_RELEASE} If the recipe is your own, check the names in its `packages`."
    )


def _indexes(apt: Apt, *options: str) -> list[_Index]:
    listed = apt.run("apt-get", "indextargets", *options, "--format", _FIELDS).output
    rows = (line.split("\t") for line in listed.splitlines())
    indexes = [_Index(*row) for row in rows if len(row) == len(_Index._fields)]
    return [index for index in indexes if index.architecture != "all"]  # Few mirrors have that one.


def _title(index: _Index) -> str:
    if index.version.startswith("$"):  # apt leaves a field that it lacks as it was written.
        return f"{index.origin} {index.release}"
    return f"{index.origin} {index.version} ({index.release})"
