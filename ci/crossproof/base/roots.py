"""Named folders, so that nothing built, logged or cached depends on where things are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crossproof.base.redaction.secrets import Secrets


@dataclass(frozen=True)
class Roots:
    folders: tuple[tuple[str, Path], ...] = ()
    """By name. Where one is inside another, it comes first."""
    secrets: Secrets | None = None
    """What the steps under these roots may be given from the environment."""

    @cached_property
    def _as_text(self) -> list[tuple[str, str]]:
        return [(name, str(folder)) for name, folder in self.folders]

    @cached_property
    def _with_secrets(self) -> list[tuple[str, str]]:
        """Also the folders that came from the environment, which any other root overrides."""
        paths = self.secrets.paths if self.secrets else {}
        inner_first = sorted(paths, key=lambda name: (paths[name], name), reverse=True)
        return [*self._as_text, *((name, paths[name]) for name in inner_first)]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return dict(self._with_secrets)

    def redacted(self, text: str, *, is_cut: bool = False) -> str:
        """Without the secrets. A root that has one in its path stays, for `portable` to take."""
        roots = [f"{folder}{end}" for _, folder in self._as_text for end in "/="]
        return self.secrets.hidden(text, is_cut=is_cut, sparing=roots) if self.secrets else text

    def portable(self, text: str) -> str:
        """Replace each root in `text` with its name. The root named `.` just goes."""
        for name, folder in self._as_text:
            if folder in text and folder != "/":
                text = text.replace(f"{folder}/", "" if name == "." else f"{name}/")
                text = text.replace(f"{folder}=", f"{name}=")
        return text

    def split(self, path: str) -> tuple[str, str]:
        """The name of the root that holds `path`, if one does, and the rest of the path."""
        for name, folder in self._with_secrets:
            if f"{path}/".startswith(f"{folder}/"):
                return name, path[len(folder) :]
        return "", path

    def join(self, name: str, rest: str) -> str:
        return f"{self._by_name.get(name, '')}{rest}"

    @property
    def prefix_map_flags(self) -> list[str]:
        """Makes a compiler do as `portable` does. It tries its last map first."""
        # Before version 13, GCC hands only the debug map on to the assembler.
        return [
            f"-f{kind}-prefix-map={folder}={name}"
            for name, folder in reversed(self._with_secrets)
            for kind in ("file", "debug")
        ]
