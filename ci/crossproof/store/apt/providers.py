"""Finds the real package behind a name that may be virtual."""

import re

from crossproof.store.apt.client import LITERAL_NAMES, Apt

_CANDIDATE = re.compile(r"^  Candidate: (?!\(none\))(\S+)$", re.MULTILINE)


def providers(name: str, apt: Apt) -> list[str]:
    """The package of that name, or else those that provide it, the best first.

    apt will not choose among several. The machine's pin priorities decide, which puts a backport
    last, and then the names, which puts a package before its variants, such as `NAME-hwe`.
    """
    if _candidate(name, apt):
        return [name]
    listing = apt.run("apt-cache", *LITERAL_NAMES, "showpkg", name).output
    ranked = set()
    for line in listing.partition("Reverse Provides:")[2].strip().splitlines():
        package, version, *_ = line.split()
        # Another version of a package may provide what the one that apt would take does not.
        if (candidate := _candidate(package, apt)) and candidate[0] == version:
            ranked.add((-candidate[1], package))
    return [package for _, package in sorted(ranked)]


def _candidate(name: str, apt: Apt) -> tuple[str, int] | None:
    """The version that apt would take, and its pin priority."""
    policy = apt.run("apt-cache", *LITERAL_NAMES, "policy", name).output
    if not (version := _CANDIDATE.search(policy)):
        return None
    priority = re.search(rf"^ +{re.escape(version[1])} (\d+)", policy, re.MULTILINE)
    return version[1], int(priority[1]) if priority else 0
