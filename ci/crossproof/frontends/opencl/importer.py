"""Makes a target from what clinfo printed about a device."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from crossproof.base.errors import UsageError
from crossproof.base.locations import data_root
from crossproof.base.text_encoding import decode_text
from crossproof.frontends.opencl.clinfo import LABELS, PrintedDevice, read_devices

_C_VERSIONS = ("1.0", "1.1", "1.2", "2.0")  # Each includes those before it. 3.0 does not.
_WHOLE_OUTPUT = "Run `clinfo > board.txt` on the board, and import all of that file."
_PRECISIONS = {"HALF_FP_CONFIG": "cl_khr_fp16", "DOUBLE_FP_CONFIG": "cl_khr_fp64"}
_SIZES = {
    "local_memory": "LOCAL_MEM_SIZE",
    "constant_buffer": "MAX_CONSTANT_BUFFER_SIZE",
    "constant_arguments": "MAX_CONSTANT_ARGS",
    "allocation": "MAX_MEM_ALLOC_SIZE",
    "global_memory": "GLOBAL_MEM_SIZE",
    "argument_bytes": "MAX_PARAMETER_SIZE",
}


@dataclass(frozen=True)
class Device:
    """An OpenCL device's name and limits."""

    name: str
    parameters: dict[str, str | int]
    """For the launcher that holds a kernel to these limits."""

    @property
    def target_name(self) -> str:
        words = re.findall(r"[a-z0-9]+", re.sub(r"\((r|tm)\)", "", self.name.lower()))
        kept = (word for word in words if word not in ("opencl", "device"))
        return "-".join(kept)[:64].rstrip("-") or "device"


def import_device(printed: bytes, source: str, wanted: str | None = None) -> Device:
    """`wanted` is a device's position or part of its name. `source` names the text in errors."""
    devices = read_devices(decode_text(printed, errors="replace"))
    if not devices:
        raise UsageError(
            f"{source} describes no OpenCL device.",
            f"{_WHOLE_OUTPUT} If it shows no platform, the board's driver is not installed.",
        )
    device = _choose(devices, wanted, source)
    return Device(device.name, _parameters(device, source))


def target_yaml(device: Device) -> str:
    template = data_root() / "targets" / "common" / "opencl" / "imported.yaml"
    target = yaml.safe_load(template.read_text(encoding="utf-8"))
    target["description"] = device.name
    target["toolchains"]["open"]["emulator"]["parameters"] = device.parameters
    text: str = yaml.dump(target, Dumper=_Dumper, sort_keys=False, width=64)
    return f"# Made by `crossproof target import-clinfo`. Sizes are in bytes.\n{text}"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, ">" if len(value) > 64 else style)


def _choose(devices: Sequence[PrintedDevice], wanted: str | None, source: str) -> PrintedDevice:
    if wanted is None:
        matching = list(devices)
    elif wanted in map(str, range(len(devices))):
        matching = [devices[int(wanted)]]
    else:
        matching = [each for each in devices if wanted.lower() in each.name.lower()]
    # A GPU of several cores is often listed once for each.
    if matching and all(each == matching[0] for each in matching):
        return matching[0]
    problem = "devices that differ" if matching else f"no device called '{wanted}'"
    listed = "".join(f"\n  {index}: {each.name}" for index, each in enumerate(devices))
    raise UsageError(f"{source} has {problem}.", f"Choose with --device NUMBER:{listed}")


def _parameters(device: PrintedDevice, source: str) -> dict[str, str | int]:
    def read(key: str, form: str) -> re.Match[str]:
        value = device.properties.get(key)
        if match := value is not None and re.match(form, value):
            return match
        problem = "is missing" if value is None else f"reads '{value[:80]}'"
        raise UsageError(f"{source}: '{LABELS[key]}' of {device.name} {problem}.", _WHOLE_OUTPUT)

    def number(key: str) -> int:
        return int(read(key, r"(\d{1,19})(?:$|,? )")[1])

    if re.search("big-endian", read("ADDRESS_BITS", r"(32|64)\b.*")[0], re.IGNORECASE):
        raise UsageError(
            f"{device.name} is big-endian.", "Only little-endian devices can be tried."
        )
    items = read("MAX_WORK_ITEM_SIZES", r"(\d{1,19})[x ](\d{1,19})[x ](\d{1,19})\b").groups()
    newest = read("OPENCL_C_VERSION", r"OpenCL C (\d\.\d)")[1]
    listed = read("EXTENSIONS", r"(?!<).*")[0]
    return {
        "c_versions": _c_versions(device, newest),
        "extensions": _extensions(device, listed),
        "address_bits": number("ADDRESS_BITS"),
        "work_group_size": number("MAX_WORK_GROUP_SIZE"),
        **{f"work_items_{axis}": int(size) for axis, size in zip("xyz", items, strict=True)},
        **{name: number(key) for name, key in _SIZES.items()},
    }


def _c_versions(device: PrintedDevice, newest: str) -> str:
    implied = {each for each in _C_VERSIONS if each <= ("1.2" if newest >= "3" else newest)}
    codes = re.findall(r"0x([0-9a-f]+)", device.properties.get("OPENCL_C_ALL_VERSIONS", ""))
    # A cl_version has ten bits of major, ten of minor and twelve of patch.
    listed = {f"{int(code, 16) >> 22}.{int(code, 16) >> 12 & 0x3FF}" for code in codes}
    return " ".join(sorted({newest} | (listed or implied)))


def _extensions(device: PrintedDevice, listed: str) -> str:
    text = f"{listed} {device.properties.get('OPENCL_C_FEATURES', '')}"
    names = set(re.findall(r"\b(?:cl|cles|__opencl_c)_\w{1,50}\b", text, re.ASCII))
    # Since OpenCL 1.2 a device may have doubles and not list the extension.
    for key, extension in _PRECISIONS.items():
        if re.match(rf"\((core|{extension})\)|CL_FP_", device.properties.get(key, "")):
            names.add(extension)
    return " ".join(sorted(names))
