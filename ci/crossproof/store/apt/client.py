"""Runs apt with this machine's mirrors, proxies and keys, but with state of its own."""

import os
import re
import time
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.execute.step import Limits, Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.execute.user_environment import passed_on
from crossproof.store.context import Context
from crossproof.store.space import require_space

LITERAL_NAMES = ("-o", "APT::Cmd::Pattern-Only=true")
"""Or else a missing name with `+` or `.` in it is tried as a regular expression."""

_PROGRAMS = ("apt-get", "apt-cache", "dpkg", "dpkg-deb")
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy")
_PASSED_ON = (*_PROXIES, "APT_CONFIG", "SSL_CERT_FILE", "SSL_CERT_DIR")
_LIMITS = Limits(seconds=2 * 3600, output_bytes=16 << 20)  # apt times a stalled server out itself.
# `apt-get update` hangs if the disk fills up, so it gets room to spare and less time.
_UPDATE_LIMITS = Limits(seconds=600)
_UPDATE_BYTES = 256 << 20
_LISTS_LIFETIME_SECONDS = 24 * 3600
_ORPHAN_WAIT_SECONDS = 300
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")

# Read after the machine's configuration. It removes the hooks, and every index but Packages.
# A signed release may change its label, as it could if the lists were new: nobody is there to ask.
_OVERRIDES = """\
#clear APT::Update;
#clear APT::Install;
#clear AptCli::Hooks;
#clear DPkg;
#clear APT::Architectures;
#clear Acquire::IndexTargets;
Acquire::IndexTargets::deb::Packages {
  MetaKey "$(COMPONENT)/binary-$(ARCHITECTURE)/Packages";
  flatMetaKey "Packages";
  ShortDescription "Packages";
  Description "$(RELEASE)/$(COMPONENT) $(ARCHITECTURE) Packages";
  flatDescription "$(RELEASE) Packages";
  Optional "false";
};
Acquire::Languages "none";
Acquire::PDiffs "false";
Acquire::AllowReleaseInfoChange "true";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
APT::Get::Always-Include-Phased-Updates "true";
APT::Get::Show-Versions "false";
quiet "1";
"""


class Apt:
    """apt, with package lists of its own. Hold the `apt` lock to make one, and to update."""

    def __init__(self, context: Context, sources: Path | None = None) -> None:
        """`sources` replaces the machine's list of sources, and the state is kept beside it."""
        search = 'for each; do command -v "$each" >/dev/null || echo "$each"; done'
        step = Step(["/bin/sh", "-c", search, "search", *_PROGRAMS], context.folder)
        if missing := context.executor.run(step).output.split():
            raise EnvironmentFailure(
                f"This toolchain comes from apt, and {context.system.name} has no {missing[0]}.",
                "Pass --docker, with an image of Debian or Ubuntu, or run crossproof on either.",
            )
        self._context = context
        self._sources = sources
        self._state = sources.parent if sources else context.lists / "apt"
        self._log = self._state / "update.log"
        for folder in ("lists/partial", "archives/partial"):
            (self._state / folder).mkdir(parents=True, exist_ok=True)
        (self._state / "status").open("a").close()  # Empty: nothing counts as installed.
        (self._state / "new.conf").write_text(_OVERRIDES)
        (self._state / "new.conf").replace(self._state / "apt.conf")
        step = Step(["dpkg", "--print-architecture"], self._state)
        self.architecture = context.executor.run(step).output.strip()

    @property
    def lists_expired(self) -> bool:
        return time.time() - self._updated_at() > _LISTS_LIFETIME_SECONDS

    @property
    def updated_in_this_run(self) -> bool:
        return self._updated_at() >= self._context.started

    @property
    def update_complaints(self) -> str:
        return complaints(self._log.read_text(encoding="utf-8")) if self._log.exists() else ""

    def forget_lists(self) -> None:
        for file in (*self._state.glob("lists/*_*"), self._state / "pkgcache.bin"):
            file.unlink(missing_ok=True)

    def update(self) -> None:
        """A source that fails is only logged: it matters if a package is then missing."""
        require_space("Reading the package lists", _UPDATE_BYTES, self._state)
        self._context.progress.note("Reading the distribution's package lists")
        give_up = time.monotonic() + _ORPHAN_WAIT_SECONDS
        # apt's own lock is taken only if the apt-get of a killed run is still at work.
        while True:
            outcome = self.run("apt-get", "update", limits=_UPDATE_LIMITS)
            if "Could not get lock" not in outcome.output or time.monotonic() > give_up:
                break
            self._context.pause(0.5)
        output = outcome.output
        if outcome.ending is not Ending.EXITED:
            output += f"\nE: apt-get update {outcome.summary}"
        self._log.write_text(_CREDENTIALS.sub("", output), encoding="utf-8")
        now = time.time()  # The file system's own stamp can lag behind `started`.
        os.utime(self._log, (now, now))

    def run(
        self, program: str, *arguments: str, cwd: Path | None = None, limits: Limits = _LIMITS
    ) -> Outcome:
        settings = {
            "Dir::State": self._state,
            "Dir::State::lists": self._state / "lists",
            "Dir::State::status": self._state / "status",
            "Dir::State::extended_states": self._state / "extended_states",
            "Dir::Cache": self._state,
            "Dir::Cache::archives": self._state / "archives",
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Cache::srcpkgcache": "",
            "Dir::Log": self._state,
            "APT::Architectures::": self.architecture,
        }
        if self._sources:
            settings |= {"Dir::Etc::sourcelist": self._sources, "Dir::Etc::sourceparts": "-"}
        options = [word for key, value in settings.items() for word in ("-o", f"{key}={value}")]
        argv = [program, "-c", str(self._state / "apt.conf"), *options, *arguments]
        step = Step(argv, cwd or self._state, _environment(), limits=limits)
        return self._context.executor.run(step)

    def _updated_at(self) -> float:
        return self._log.stat().st_mtime if self._log.exists() else 0


def complaints(output: str) -> str:
    """apt's errors and warnings, indented, and with no password that a URL may hold."""
    lines = [
        f"  {line.strip()}"
        for line in _CREDENTIALS.sub("", output).splitlines()
        if re.match(r"[EW]: |.* (Pre)?Depends: ", line) and "unsandboxed" not in line
    ]
    return "\n".join(lines[:12])


def _environment() -> dict[str, str]:
    # apt reads only the lower-case names, while many machines set only the upper-case ones.
    env = {name: os.environ[name.upper()] for name in _PROXIES if name.upper() in os.environ}
    return env | passed_on(_PASSED_ON)
