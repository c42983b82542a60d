"""Works out which packages a source needs."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.parser import HeaderParser
from fnmatch import fnmatchcase

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import AptSource
from crossproof.execute.step import Outcome
from crossproof.store.apt.client import LITERAL_NAMES, Apt
from crossproof.store.apt.unresolved import unresolved
from crossproof.store.installation import Package

_CANDIDATE = re.compile(r"^  Candidate: (?!\(none\))(\S+)$", re.MULTILINE)
_GLIBC = "libc6"
_CHOSEN = re.compile(r"^Inst (\S+) \((\S+) ", re.MULTILINE)
_NAME = re.compile(r"(?:^|[,|])\s*([a-z0-9][a-z0-9+.-]*)")


@dataclass(frozen=True)
class Deb:
    package: Package
    size: int
    unpacked_size: int
    depends: frozenset[str]
    answers_to: frozenset[str]
    """Its name, and those that it provides."""

    @property
    def request(self) -> str:
        return f"{self.package.name}={self.package.version}"


def resolve(name: str, source: AptSource, apt: Apt) -> list[Deb]:
    """apt chooses versions and alternatives as for an empty machine; we then prune its answer."""
    choices = {package: providers(package, apt) for package in source.packages}
    if lacking := [package for package, found in choices.items() if not found]:
        raise unresolved(name, lacking, _simulate(lacking, apt), apt)
    refusals = []
    for packages in itertools.product(*choices.values()):
        plan = _simulate(packages, apt)
        requests = [f"{package}={version}" for package, version in _CHOSEN.findall(plan.output)]
        if plan.ok and requests:
            return _prune(_look_up(name, requests, apt), packages, source.without)
        refusals.append(plan)
    raise unresolved(name, (), refusals[0], apt)


def _simulate(packages: Sequence[str], apt: Apt) -> Outcome:
    return apt.run("apt-get", *LITERAL_NAMES, "--simulate", "install", *packages)


def _look_up(name: str, requests: Sequence[str], apt: Apt) -> list[Deb]:
    records = apt.run("apt-cache", *LITERAL_NAMES, "show", *requests)
    if not records.ok:
        raise unresolved(name, (), records, apt)
    return list({deb.package.name: deb for deb in _parse(records.output)}.values())


def _parse(records: str) -> Iterator[Deb]:
    for paragraph in re.split(r"^(?=Package: )", records, flags=re.MULTILINE)[1:]:
        fields = HeaderParser().parsestr(paragraph)
        name = fields["Package"]
        if "SHA256" not in fields:
            raise EnvironmentFailure(
                f"The mirror gives no SHA-256 for {name}, so it cannot be verified.",
                "Use a mirror whose Packages files have SHA256 fields.",
            )
        depends = f"{fields.get('Depends', '')},{fields.get('Pre-Depends', '')}"
        yield Deb(
            Package(name=name, version=fields["Version"], sha256=fields["SHA256"].lower()),
            int(fields.get("Size", 0)),
            int(fields.get("Installed-Size", 0)) << 10,
            frozenset(_NAME.findall(depends)),
            frozenset([name, *_NAME.findall(fields.get("Provides", ""))]),
        )


def _prune(debs: Sequence[Deb], packages: Sequence[str], without: Sequence[str]) -> list[Deb]:
    left_out = (_GLIBC, *without)
    allowed = [
        deb for deb in debs if not any(fnmatchcase(deb.package.name, skip) for skip in left_out)
    ]
    chosen = {deb for deb in debs if deb.package.name in packages}
    pending = list(chosen)
    while pending:
        depends = pending.pop().depends
        added = {deb for deb in allowed if deb.answers_to & depends} - chosen
        chosen |= added
        pending += added
    return sorted(chosen, key=lambda deb: deb.package.name)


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
