"""Explains a crate that needs `std` or atomics: which one, what pulls it in, and what to do."""

import re
import tomllib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from crossproof.base.wording import at_most, indented

Need = Literal["std", "compare-and-swap", "64-bit atomics"]

_CRATES_SHOWN = 5
_SIGNS: dict[Need, re.Pattern[str]] = {
    "std": re.compile(r"can't find crate for `std`"),
    "64-bit atomics": re.compile(r"(?:unresolved import|cannot find|could not find).*Atomic[IU]64"),
    "compare-and-swap": re.compile(
        r"unresolved imports? .*`alloc::(?:sync|task)\b|find `(?:sync|task)` in `alloc`"
        r"|no method named `(?:compare_\w+|fetch_\w+|swap)` found for .*Atomic|requires? atomic CAS"
    ),
}
_ATOMIC_FEATURE = re.compile(r"portable.atomic|critical.section|extra.platforms")
_CRITICAL_SECTION = (
    "portable-atomic needs its `critical-section` feature, "
    "and your crate provides one with `critical_section::set_impl!`."
)
_TREE_LINE = re.compile(r'(\d+)(\S+ (?:v\S+|feature "[^"]*"))')


@dataclass(frozen=True)
class Lack:
    """One crate's need for something that the target does not have."""

    package: str
    """Cargo's ID for it."""
    manifest: Path
    need: Need
    error: str


def lacks_in(reports: Iterable[Mapping[str, Any]]) -> list[Lack]:
    """From Cargo's JSON messages. Only a crate's first counts: hundreds of errors follow it."""
    found: dict[str, Lack] = {}
    for report in reports:
        message = report.get("message")
        if not message or message["level"] != "error":
            continue
        need = next(
            (need for need, sign in _SIGNS.items() if sign.search(message["message"])), None
        )
        if need:
            package, text = report["package_id"], message["message"].splitlines()[0]
            spans = [each for each in message["spans"] if each["is_primary"] and each["line_start"]]
            places = [f"{each['file_name']}:{each['line_start']}: " for each in spans[:1]]
            lack = Lack(package, Path(report["manifest_path"]), need, "".join(places) + text)
            found.setdefault(package, lack)
    return sorted(found.values(), key=lambda each: each.manifest)


def explain_lacks(lacks: Iterable[Lack], target: str, users_of: Callable[[str], str]) -> str:
    """`users_of` gives a package's inverted `cargo tree`, with features and depths."""
    paragraphs = [
        "\n".join(_explain(lack, target, _Users(users_of(lack.package)))) for lack in lacks
    ]
    return "\n".join(at_most(_CRATES_SHOWN, paragraphs))


class _Users:
    """What asks for what. A node is `NAME vVERSION` or `NAME feature "FEATURE"`."""

    def __init__(self, tree: str) -> None:
        self._askers: dict[str, list[str]] = defaultdict(list)
        self.crate = ""
        above: list[str] = []
        for found in filter(None, map(_TREE_LINE.match, tree.splitlines())):
            above[int(found[1]) :] = [found[2]]
            if len(above) > 1:
                self._askers[above[-2]].append(found[2])
            self.crate = self.crate or found[2]

    def feature(self, name: str) -> str | None:
        """Its node, if the crate has that feature turned on."""
        node = f'{_name(self.crate)} feature "{name}"'
        return node if node in self._askers.get(self.crate, ()) else None

    def chain(self, start: str) -> list[str]:
        """A shortest one, from the runner's own crate down to `start`."""
        paths, seen = deque([[start]]), {start}
        while paths:
            path = paths.popleft()
            askers = self._askers.get(path[0])
            if not askers:
                return path
            paths.extend([asker, *path] for asker in askers if asker not in seen)
            seen.update(askers)
        return [start]


def _name(node: str) -> str:
    return node.partition(" ")[0]


def _explain(lack: Lack, target: str, users: _Users) -> Iterator[str]:
    manifest = tomllib.loads(lack.manifest.read_text(encoding="utf-8"))
    name = manifest["package"]["name"]
    switch = next(filter(None, map(users.feature, ("std", "use_std", "use-std"))), None)
    chain = users.chain(switch if switch and lack.need == "std" else users.crate)
    crates = list(dict.fromkeys(map(_name, chain)))
    is_own = crates == [name]
    what = "atomic compare-and-swap" if lack.need == "compare-and-swap" else lack.need
    yield f"Crate {users.crate or name} needs {what}, which {target} does not have."
    lines = [lack.error]
    if len(crates) > 1:
        lines.append(f"It is pulled in by: {' -> '.join(crates)}")
    if lack.need != "std":
        lines.append(_atomics_remedy(name, manifest, users, is_own=is_own))
    elif switch:
        lines.append(_feature_remedy(name, chain))
    elif is_own:
        lines.append('Start it with `#![cfg_attr(target_os = "none", no_std)]`, and use `core`.')
    else:
        lines.append(
            "It has no `std` feature that is on. Look for a `no_std` feature or release of it, "
            "turn off the feature that pulls it in, or replace it."
        )
    yield from indented(lines)


def _feature_remedy(name: str, chain: list[str]) -> str:
    """Features turn one another on. The last crate on the chain asked for the first of them."""
    last = max((index for index, node in enumerate(chain) if '"' not in node), default=-1)
    asked, feature = _name(chain[last + 1]), chain[last + 1].split('"')[1]
    cause = " -> ".join(node.replace(' feature "', "/").rstrip('"') for node in chain[last + 1 :])
    if last < 0:
        change = "Set `default_features: false` under `cargo`, or take it out of `features`"
        return f"The runner turns on {cause}. {change}."
    asker = _name(chain[last])
    change = (
        "set `default-features = false` on" if feature == "default" else f"take `{feature}` off"
    )
    remedy = f"{asker} turns on {cause}. In the Cargo.toml of {asker}, {change} {asked}."
    if asker != _name(chain[0]):
        remedy += f" Features only add up, so naming {name} in your own cannot undo it."
    return remedy


def _atomics_remedy(name: str, manifest: Mapping[str, Any], users: _Users, *, is_own: bool) -> str:
    if name == "portable-atomic":
        return _CRITICAL_SECTION
    needs = manifest.get("dependencies", {})
    optional = [key for key, how in needs.items() if isinstance(how, dict) and how.get("optional")]
    features = manifest.get("features", {})
    for feature in (*features, *optional):
        is_hidden = any(f"dep:{feature}" in each for each in features.values())
        is_usable = feature in features or not is_hidden
        if _ATOMIC_FEATURE.search(feature) and is_usable and not users.feature(feature):
            return f"Turn on its `{feature}` feature. {_CRITICAL_SECTION}"
    change = "Take" if is_own else "Turn off the feature that uses them, or patch it to take"
    return (
        f"{change} atomics from portable-atomic and `Arc` from portable-atomic-util. "
        f"{_CRITICAL_SECTION}"
    )
